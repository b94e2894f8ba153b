"""Deleting a request or its photos. With its case, base or account it goes by itself."""

from django.db import transaction
from django.db.models import QuerySet

from asking.addresses import masked
from asking.models import Desk, Enquiry, Post
from diagnose.models import Photo
from engine.messages import message as _


def photos_of(enquiry: Enquiry) -> QuerySet[Photo]:
    """Only those that she sent with it. A signed-in owner's other photos stay on her case."""
    return Photo.objects.filter(attachment__post__enquiry=enquiry)


def contents(enquiry: Enquiry, *, for_her: bool) -> list[str]:
    """What deleting it would take."""
    photos, posts = photos_of(enquiry).count(), list(enquiry.posts.all())
    notes = sum(post.kind == Post.Kind.ASKED and bool(post.text) for post in posts)
    replies = sum(post.kind != Post.Kind.ASKED for post in posts)
    parts = [
        _("The request"),
        _("Its photos ({})", photos) if photos else "",
        _("Its notes ({})", notes) if notes else "",
        _("Its replies ({})", replies) if replies else "",
        _("Your e-mail address, {}", masked(enquiry.address)) if for_her and enquiry.address else "",
    ]
    return [part for part in parts if part]


@transaction.atomic
def delete_enquiry(enquiry: Enquiry) -> None:
    """The case stays, with its answers and any confirmed diagnosis."""
    Desk.objects.select_for_update().get(base=enquiry.base_id)  # or a photo that is just arriving would be left behind
    photos_of(enquiry).delete()
    enquiry.delete()
