"""What a visitor sends. All that is good in it goes through, and her page then says what did not.

A browser cannot refill a file field, and a phone may send hours later from her pocket. So refusing the whole for one
bad photo or a typo in the address would lose the rest.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import NamedTuple

from django.conf import settings
from django.core.files import File
from django.utils import timezone

from asking import limits
from asking.mailing import announce
from asking.models import Desk, Enquiry, Post, Receipt
from diagnose import allowance
from diagnose.cases.keeping import bare_photo, store_photo
from diagnose.cases.photo_files import atomic_with_files
from diagnose.core.trail import Action, Trail
from diagnose.models import Session
from engine import InputError
from engine.messages import message as _
from knowledge.core.copies import MAX_BYTES
from pages.languages.tags import ENGLISH
from pages.sharing import one_of

LONGEST_NAME = 60  # of a file, as a refusal quotes it
DECODERS = 2  # each decoder is a process that may take gigabytes


@dataclass(frozen=True)
class Submission:
    note: str = ""
    files: Sequence[File] = ()
    address: str = ""  # empty keeps the one that she gave before
    language: str = ENGLISH
    request_id: str = ""
    at: datetime | None = None  # when she pressed Send, if that was earlier
    visitor: str = ""  # limits.visitor_key
    origin: str = ""  # addresses.origin_of


class BarePhoto(NamedTuple):
    name: str
    content: bytes


def ask(session: Session, sent: Submission) -> None:
    """Start the session's request, or add to it. A `request_id` that was seen before does nothing."""
    if _seen(session, sent):
        return
    _require_welcome(session, sent)  # first without the lock, to spare the decoding
    photos, left_out = _decoded(sent.files, sent.visitor)
    with atomic_with_files():
        Desk.objects.select_for_update().get(base=session.base_id)  # one at a time, so that the limits hold
        if _seen(session, sent):
            return
        _require_welcome(session, sent)
        _store(session, sent, photos, left_out)
    announce(session.base_id)


def set_address(enquiry: Enquiry, address: str) -> None:
    """It is used for later replies only, so that nobody can cause a mail by typing an address."""
    Enquiry.objects.filter(pk=enquiry.pk).update(address=address)


def mark_read(enquiry: Enquiry) -> None:
    """Unless a further reply came since `enquiry` was loaded."""
    if enquiry.unread:
        Enquiry.objects.filter(pk=enquiry.pk, updated_at=enquiry.updated_at).update(unread=False)


def _seen(session: Session, sent: Submission) -> bool:
    return bool(sent.request_id) and Receipt.objects.filter(session=session, request_id=sent.request_id).exists()


def _require_welcome(session: Session, sent: Submission) -> None:
    """A request that was begun can be finished after the desk has closed."""
    posts = Post.objects.filter(enquiry__session=session, kind=Post.Kind.ASKED).count()
    if not posts and not Desk.objects.filter(base=session.base_id, is_open=True).exists():
        raise InputError(_("Nobody answers requests for this guide at present, so yours was not sent."))
    if posts >= limits.POSTS_A_REQUEST:
        raise InputError(
            _("A request holds {} of your messages. Start a new case to ask more.", limits.POSTS_A_REQUEST)
        )
    if len(sent.note) > limits.MAX_TEXT:
        raise InputError(_("The note is over the limit of {} characters. Shorten it.", limits.MAX_TEXT))
    limits.require_turn(session.base_id, sent.visitor)
    allowance.require_room(session)


def _decoded(files: Sequence[File], visitor: str) -> tuple[list[BarePhoto], list[str]]:
    """Done at once and not by a job, so that an original, which says where it was taken, is never stored."""
    photos, left_out = list[BarePhoto](), list[str]()
    for file in files[: limits.PHOTOS_AT_ONCE]:
        name = str(file.name)[-LONGEST_NAME:]
        try:
            # Senders fall into sixteen groups, each with one decoder at a time, so nobody can hold them all.
            with one_of(f"decoding-for-{visitor[:1]}", 1), one_of("decoding", DECODERS):
                photos.append(BarePhoto(name, bare_photo(file.read(MAX_BYTES + 1), name)))
        except InputError as error:
            left_out += error.problems
    if len(files) > limits.PHOTOS_AT_ONCE:
        left_out.append(_("Only {} photos can be sent at a time. Send the others next.", limits.PHOTOS_AT_ONCE))
    return photos, left_out


def _store(session: Session, sent: Submission, photos: list[BarePhoto], left_out: list[str]) -> None:
    now = timezone.now()
    at = min(max(sent.at or now, session.started_at), now)
    entries = _trail_at(session, at).stored()
    before = Post.objects.filter(enquiry__session=session, kind=Post.Kind.ASKED).last()
    photos, no_room = _fitting(session, photos, limits.room_for(session.base_id, sent.visitor))
    left_out = [*left_out, *no_room]
    if not (sent.note or photos or (before and before.entries != entries)):
        raise InputError(*left_out, _("Nothing was sent. Add a photo, or write a few words."))

    enquiry, new = Enquiry.objects.select_for_update().get_or_create(session=session, base_id=session.base_id)
    post = enquiry.posts.create(kind=Post.Kind.ASKED, text=sent.note, at=at, entries=entries, left_out=left_out)
    allowance.charge(session, 2 * (1 + len(photos)), sent.note, entries, left_out)  # the files have their own room
    for name, content in photos:
        post.attachments.create(photo=store_photo(session.case, content, name), size=len(content))
    if new or enquiry.state != Enquiry.State.WAITING:
        enquiry.state, enquiry.waiting_since, enquiry.arrived_at = Enquiry.State.WAITING, at, now
    if settings.MAIL_CONFIGURED and sent.address:
        enquiry.address = sent.address
    enquiry.language, enquiry.origin, enquiry.updated_at = sent.language, sent.origin, now
    enquiry.save()
    size = sum(len(photo.content) for photo in photos)
    Receipt.objects.create(
        session=session, base_id=session.base_id, request_id=sent.request_id, visitor=sent.visitor, size=size
    )


def _fitting(session: Session, photos: list[BarePhoto], room: int) -> tuple[list[BarePhoto], list[str]]:
    """Those that there is room for, and why there is none for the others."""
    most, held = limits.PHOTOS_A_CASE, session.case.photos.count()
    fitting, problems = list[BarePhoto](), list[str]()
    for photo in photos:
        if held + len(fitting) >= most:
            problems.append(_("{name} was left out: a case holds {most} photos.", name=photo.name, most=most))
        elif len(photo.content) > room:
            problems.append(_("{} was left out: there is no room for more photos at present.", photo.name))
        else:
            fitting.append(photo)
            room -= len(photo.content)
    return fitting, problems


def _trail_at(session: Session, at: datetime) -> Trail:
    """With no signal, she may have changed answers between asking and sending."""
    if session.updated_at <= at:
        return session.trail
    trail = Trail({})
    for event in session.events.filter(at__lte=at):
        action = Action(event.kind, event.finding, tuple(event.values), event.number)
        trail = trail.after(action, volunteered=event.volunteered)
    return trail
