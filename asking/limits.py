"""How much strangers may send: at once, in one request, from one address, to one base, and in all.

These limit the experts' work and the photos. The messages themselves take room from `diagnose/allowance.py`.
"""

from datetime import timedelta

from django.conf import settings
from django.db.models import Q, Sum
from django.utils import timezone
from django.utils.crypto import salted_hmac

from asking.models import Attachment, Receipt
from engine import InputError
from engine.messages import message as _

MB = 2**20
DAY = timedelta(days=1)

MAX_TEXT = 5000
MAX_ADDRESS = 254  # RFC 5321
PHOTOS_AT_ONCE = 10
BYTES_AT_ONCE = 200 * MB  # ten photos from the largest phone cameras, sent by a browser that cannot scale them
PHOTOS_A_CASE = 30  # beyond these, none is added by asking
POSTS_A_REQUEST = 20  # hers
# A class of 30 shares one address. Each pupil can send ten times, with some fifty photos of the usual 300 kB.
POSTS_A_VISITOR, BYTES_A_VISITOR = 300, 500 * MB  # in a day
POSTS_A_BASE, POSTS_A_SITE = 1500, 5000  # in a day
BASE_SHARE = 0.5  # of the disk for such photos, so that one flooded base leaves room for the others


def visitor_key(sender: str) -> str:
    return salted_hmac("asking.visitor", sender, algorithm="sha256").hexdigest()


def require_turn(base_id: int, visitor: str) -> None:
    today = Receipt.objects.filter(at__gt=timezone.now() - DAY)
    if today.filter(visitor=visitor).count() >= POSTS_A_VISITOR:
        problem = _("Your network has reached its limit of {} messages a day. Try again tomorrow.", POSTS_A_VISITOR)
        raise InputError(problem)
    for sent, most in ((today.filter(base=base_id), POSTS_A_BASE), (today, POSTS_A_SITE)):
        if sent.count() >= most:
            raise InputError(_("The experts have reached their limit of {} messages a day. Try again tomorrow.", most))


def room_in(base_id: int) -> int:
    """The bytes of photos that a base can still take."""
    used = Attachment.objects.aggregate(
        site=Sum("size", default=0), base=Sum("size", filter=Q(photo__case__base=base_id), default=0)
    )
    most = settings.ASKING_BYTES
    return min(most - used["site"], int(most * BASE_SHARE) - used["base"])


def room_for(base_id: int, visitor: str) -> int:
    today = Receipt.objects.filter(at__gt=timezone.now() - DAY, visitor=visitor)
    return min(room_in(base_id), BYTES_A_VISITOR - today.aggregate(size=Sum("size", default=0))["size"])


def forget_visitors() -> None:
    old = Receipt.objects.filter(at__lt=timezone.now() - DAY)
    old.filter(session=None).delete()
    old.exclude(visitor="").update(visitor="")
