"""E-mail addresses that strangers type, and the site's own address for the links in a mail."""

import re

from django.conf import settings
from django.core.exceptions import ValidationError
from django.core.validators import EmailValidator
from django.http import HttpRequest
from django.http.request import split_domain_port
from django.utils.crypto import salted_hmac

from asking.limits import MAX_ADDRESS

# The standard allows more. But quotes and encoded words can hold a sentence, and "%", "!" and brackets choose a route.
_PLAIN = re.compile(r"[A-Za-z0-9_.+'-]{1,64}@[\w.-]+")
_PORT_DIGITS = 5


def is_mailable(address: str) -> bool:
    try:
        EmailValidator(allowlist=[])(address)
        address.rpartition("@")[2].encode("idna")
    except (ValidationError, UnicodeError):
        return False
    return len(address) <= MAX_ADDRESS and bool(_PLAIN.fullmatch(address))


def untagged(address: str) -> str:
    """Most servers deliver name+anything@… to name@…, and the anything is the sender's to choose."""
    name, _at, domain = address.rpartition("@")
    return f"{name.partition('+')[0] or name}@{domain}"


def address_key(address: str) -> str:
    """Stands for exactly this address, in a row that must not hold it."""
    return salted_hmac("asking.address", address, algorithm="sha256").hexdigest()


def mailbox_key(address: str) -> str:
    """The same for the spellings that reach one mailbox. Gmail ignores dots, and has two names."""
    name, _at, domain = untagged(address).lower().rpartition("@")
    domain = domain.encode("idna").decode().replace("googlemail.com", "gmail.com")
    return address_key(f"{name.replace('.', '')}@{domain}")


def masked(address: str) -> str:
    """Enough to know it by, for a page whose address she may have passed on."""
    name, _at, domain = address.rpartition("@")
    return f"{name[: min(len(name) // 2, 2)]}•••@{domain}"


def origin_of(request: HttpRequest) -> str:
    """Empty unless the administrator named this very host: under a wildcard, the sender chooses the words in it."""
    host, port = split_domain_port(request.get_host())
    named = host in map(str.lower, settings.ALLOWED_HOSTS) and len(port) <= _PORT_DIGITS
    return f"{request.scheme}://{host}{':' if port else ''}{port}" if named else ""
