"""What a mail says.

Anyone can type any address, and whoever makes a base of his own is the editor too. So until its reader has said that
the request is hers, a mail holds nothing that any user chose: no note or reply, no name of a base or person, no host
but the administrator's, and not the session's address, whose letters a phone chooses.
"""

from django.conf import settings
from django.core.mail import EmailMessage
from django.urls import reverse

from asking.addresses import address_key, is_mailable, untagged
from asking.models import Enquiry, Mail, Post
from diagnose.cases.finding import diagnosis_name
from engine.messages import message as _
from pages.languages import speaking


def is_claimed(enquiry: Enquiry) -> bool:
    """Whether the owner of its present address has said that it is hers."""
    return Mail.objects.filter(post__enquiry=enquiry, recipient=address_key(enquiry.address), claimed=True).exists()


def letter_for(mail: Mail) -> EmailMessage | None:
    if mail.post and is_mailable(mail.post.enquiry.address):
        with speaking(mail.post.enquiry.language):
            return _to_visitor(mail, mail.post)
    if mail.editor and is_mailable(mail.editor.email):
        with speaking():
            return _to_editor(mail, mail.editor.email)
    return None


def _to_visitor(mail: Mail, post: Post) -> EmailMessage:
    enquiry, again = post.enquiry, post.kind == Post.Kind.LOOK_AGAIN
    subject = _("The expert asks you to look again") if again else _("The expert has replied")
    origin = settings.SITE_URL or enquiry.origin
    if is_claimed(enquiry):
        name = diagnosis_name(enquiry.session.case, post.diagnosis)
        text = [name and _("The expert's diagnosis: {}", name), post.text]
        links = [(_("See your request, or add to it:"), enquiry.her_url), (_("Stop such mail:"), mail.url)]
    else:
        text = [_("There is a reply to a request that was sent with Telltale and this e-mail address.")]
        links = [(_("Read it here, or stop such mail if the request was not yours:"), mail.url)]
    return _letter(mail, enquiry.address, subject, text, origin, links)


def _to_editor(mail: Mail, address: str) -> EmailMessage:
    latest = Enquiry.objects.filter(base=mail.base_id).exclude(origin="").order_by("updated_at").last()
    origin = settings.SITE_URL or (latest.origin if latest else "")
    text = [_("Someone has asked an expert with Telltale, and waits for a reply.")]
    links = [(_("Open your inbox:"), reverse("asking:inbox")), (_("Stop such mail:"), mail.url)]
    return _letter(mail, address, _("A request waits for your reply"), text, origin, links)


def _letter(
    mail: Mail, address: str, subject: str, text: list[str], origin: str, links: list[tuple[str, str]]
) -> EmailMessage:
    """Without an `origin` it has no links."""
    headers = {"To": untagged(address), "Auto-Submitted": "auto-generated"}
    if origin:
        headers["List-Unsubscribe"] = f"<{origin}{mail.url}>"
        text = [*text, *(f"{words}\n{origin}{path}" for words, path in links)]
    subject = str(subject)  # a copy of a message would be worded afresh, in whatever language is in force then
    return EmailMessage(subject, "\n\n".join(filter(None, text)) + "\n", to=[address], headers=headers)
