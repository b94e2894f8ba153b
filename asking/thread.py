"""A request's posts, as both sides' pages show them."""

from typing import NamedTuple

from django.db.models import Prefetch

from asking.addresses import is_mailable, masked
from asking.models import Attachment, Enquiry, Mail, Post
from diagnose.cases.finding import diagnosis_name
from diagnose.core.trail import Trail
from diagnose.wording import entry_text
from engine.lazy import cached_property
from engine.messages import message as _
from knowledge.versions import shown


class ChangedAnswer(NamedTuple):
    finding: str
    before: str
    after: str


class ShownPost(NamedTuple):
    post: Post
    photos: list[str]  # tokens
    changes: list[ChangedAnswer]  # since her post before
    diagnosis: str
    stands: bool  # whether the case is still confirmed as that
    mail: Mail | None

    @property
    def is_empty(self) -> bool:
        return not (self.photos or self.changes or self.diagnosis or self.post.text)


class Thread:
    def __init__(self, enquiry: Enquiry) -> None:
        self.enquiry, self.session = enquiry, enquiry.session
        photos = Prefetch("attachments", Attachment.objects.select_related("photo"))
        self.stored = list(enquiry.posts.select_related("editor").prefetch_related(photos, "mails"))
        self.hers = [post for post in self.stored if post.is_hers]

    @cached_property
    def posts(self) -> list[ShownPost]:
        before = {post.pk: earlier for earlier, post in zip(self.hers, self.hers[1:], strict=False)}
        return [
            ShownPost(
                post,
                [attachment.photo.token for attachment in post.attachments.all()],
                self._changes(before[post.pk].entries, post.entries) if post.pk in before else [],
                diagnosis_name(self.session.case, post.diagnosis),
                post.diagnosis == self.session.case.confirmed,
                next(iter(post.mails.all()), None),
            )
            for post in self.stored
        ]

    @cached_property
    def unsent_changes(self) -> list[ChangedAnswer]:
        return self._changes(self.hers[-1].entries, self.session.entries)

    @property
    def left_out(self) -> list[str]:
        """What she could still send again."""
        return self.stored[-1].left_out

    @property
    def has_photos(self) -> bool:
        return any(each.photos for each in self.posts)

    @property
    def last_reply(self) -> ShownPost | None:
        return next((each for each in reversed(self.posts) if not each.post.is_hers), None)

    @property
    def mails_to(self) -> str:
        """Her address, masked, if it can be used."""
        return masked(self.enquiry.address) if is_mailable(self.enquiry.address) else ""

    def _changes(self, earlier: list, later: list) -> list[ChangedAnswer]:
        findings = shown(self.session.version).findings
        old, new = Trail.from_stored(earlier), Trail.from_stored(later)

        def said(trail: Trail, key: str) -> str:
            return entry_text(findings[key], trail.entries[key]) if key in trail.answers else _("not answered")

        lines = [ChangedAnswer(findings[k].name, said(old, k), said(new, k)) for k in old.answers | new.answers]
        return [line for line in lines if line.before != line.after]
