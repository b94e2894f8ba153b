"""What an editor does with a request."""

from django.contrib.auth.models import User
from django.db import transaction
from django.utils import timezone

from asking.mailing import mail_reply
from asking.models import Enquiry, Post
from diagnose.confirming import store_label
from diagnose.models import Confirmation
from engine import InputError
from engine.messages import message as _


def standing(enquiry: Enquiry) -> str:
    """Changes with every post and confirmation. A page sends back the one that it showed."""
    confirmed = Confirmation.objects.filter(case=enquiry.session.case_id).values_list("pk", flat=True).first()
    return f"{enquiry.updated_at.timestamp():.6f}/{confirmed or 0}"


@transaction.atomic
def answer(enquiry: Enquiry, editor: User, shown: str, text: str, *, label: str = "", again: bool = False) -> None:
    """Reply, or ask her to look `again`. A `label` from `confirming.diagnosis_key` confirms the case as well."""
    enquiry = _locked(enquiry, shown)
    if label:
        store_label(enquiry.session.case, label, editor, _("In reply to a request"))
    kind = Post.Kind.LOOK_AGAIN if again else Post.Kind.REPLIED
    post = Post.objects.create(enquiry=enquiry, kind=kind, text=text, editor=editor, diagnosis=label)
    mail_reply(post)
    enquiry.state = Enquiry.State.LOOK_AGAIN if again else Enquiry.State.ANSWERED
    enquiry.unread, enquiry.updated_at = True, post.at
    enquiry.save()


@transaction.atomic
def settle(enquiry: Enquiry, shown: str) -> None:
    """For a post that needs no reply, such as her thanks."""
    enquiry = _locked(enquiry, shown)
    if not enquiry.posts.exclude(kind=Post.Kind.ASKED).exists():
        raise InputError(_("This request has had no reply yet. Send one, or delete the request."))
    enquiry.state, enquiry.updated_at = Enquiry.State.ANSWERED, timezone.now()
    enquiry.save()


def _locked(enquiry: Enquiry, shown: str) -> Enquiry:
    stored = Enquiry.objects.select_for_update().filter(pk=enquiry.pk).first()
    if stored is None:
        raise InputError(_("This request has been withdrawn or deleted, so nothing was sent."))
    if standing(stored) != shown:
        raise InputError(
            _(
                "Nothing was sent: while you wrote, someone replied, confirmed the case or added to the request. "
                "Read what is new above, and send again if yours is still needed."
            )
        )
    return stored
