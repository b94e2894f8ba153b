"""What the worker does every minute."""

from asking.limits import forget_visitors
from asking.mailing import announce, forget_mail, retry_mail
from asking.models import Enquiry


def tick() -> None:
    """Send the mail that was put off or failed, and drop what no limit needs any longer."""
    for base_id in Enquiry.objects.filter(state=Enquiry.State.WAITING).values_list("base", flat=True).distinct():
        announce(base_id)
    retry_mail()
    forget_visitors()
    forget_mail()
