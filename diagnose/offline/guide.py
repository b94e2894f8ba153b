"""A guide that needs no server: one page that holds a version's pack, and the files that the page asks for."""

import re
import threading
from pathlib import Path
from typing import Any, NamedTuple

from cachetools import LRUCache, cached
from django.contrib.staticfiles import finders
from django.template.loader import render_to_string
from django.templatetags.static import static
from django.utils.html import json_script
from django.utils.safestring import SafeString, mark_safe
from django.utils.translation import get_language

from diagnose.home import front_page
from diagnose.offline.pack import can_be_packed, pack_of
from engine.messages import message as _
from knowledge.core.compiled import Compiled
from knowledge.core.copies import SIZES
from knowledge.models import Version
from knowledge.templatetags.telltale import picture_url
from knowledge.versions import compiled, shown

# Each picture is kept in one size. Up to this many, that is the middle one, which is sharp on a phone.
FEW_PICTURES = 100
CACHED_CHARACTERS = 50_000_000  # of packs: some large keys, or a hundred guides like the apples

_ADDRESS = re.compile(r'(?:src|href)="(/static/[^"]+)"')


class Guide(NamedTuple):
    page: str  # It holds only absolute addresses, so it can be served at any.
    statics: list[str]  # the addresses of its scripts and styles
    pictures: dict[str, str]  # from each picture's address to its digest
    size: int  # of its pictures, in pixels

    @property
    def files(self) -> list[str]:
        return [*self.statics, *self.pictures]


def why_not(version: Version) -> str:
    """A sentence for the visitor, or "" if the version can be used offline."""
    if can_be_packed(compiled(version)):
        return ""
    return _("This guide needs a connection: it is too large to work out on a phone.")


def guide_of(version: Version, **context: Any) -> Guide:
    """In the active language. Nothing of the visitor is in it."""
    base, slug = shown(version), version.base.slug
    digests = dict.fromkeys(picture.digest for picture in base.document.pictures())
    size = SIZES[1] if len(digests) <= FEW_PICTURES else SIZES[0]
    pictures = {digest: picture_url(slug, digest, size) for digest in digests}
    context |= {"offline": True, "base": version.base, "pack": _pack(version, base, pictures), **front_page(version)}
    page = render_to_string("offline/guide.html", context)
    page = re.sub(rf"(/pictures/{slug}/[0-9a-f]{{64}}/)\d+", rf"\g<1>{size}", page)
    own = Path(str(finders.find("offline")))
    scripts = [static(file.relative_to(own.parent).as_posix()) for file in sorted(own.rglob("*")) if file.is_file()]
    statics = list(dict.fromkeys([*_ADDRESS.findall(page), *scripts]))
    return Guide(page, statics, {address: digest for digest, address in pictures.items()}, size)


@cached(
    LRUCache(CACHED_CHARACTERS, getsizeof=len),
    key=lambda version, base, _pictures: (
        version.content_id,
        str(version),
        version.base.slug,
        base.language,
        get_language(),
    ),
    condition=threading.Condition(),
)
def _pack(version: Version, base: Compiled, pictures: dict[str, str]) -> SafeString:
    pack = pack_of(base, version.base.slug) | {"version": str(version), "pictures": pictures}
    return mark_safe(json_script(pack, "pack"))
