"""A guide that needs no server: one page that holds a version's pack, and the files that the page asks for."""

import json
import re
import threading
from pathlib import Path
from typing import Any, NamedTuple

from cachetools import LRUCache, cached
from django.contrib.staticfiles import finders
from django.core.serializers.json import DjangoJSONEncoder
from django.template.loader import render_to_string
from django.utils.translation import get_language

from diagnose.home import front_page
from diagnose.offline.pack import can_be_packed, deflated, pack_of
from engine.messages import message as _
from knowledge.core.compiled import Compiled
from knowledge.core.copies import SIZES
from knowledge.models import Version
from knowledge.picture_files import picture_path
from knowledge.templatetags.telltale import picture_url
from knowledge.versions import compiled, shown

# Each picture is kept in one size. Up to this many, that is the middle one, which is sharp on a phone.
FEW_PICTURES = 100
CACHED_CHARACTERS = 50_000_000  # of packs: some large keys, or a hundred guides like the apples

_STATIC = re.compile(r'(?:src|href)="/static/([^"]+)"')
_PICTURE = re.compile(r"/pictures/[\w-]+/([0-9a-f]{64})/\d+\.webp")


class Guide(NamedTuple):
    """On the site its addresses are absolute, so it can be served at any. Exported, they are relative."""

    page: str
    statics: dict[str, Path]  # from the address of each script and style to its file
    pictures: dict[str, str]  # from each picture's address to its place in storage

    @property
    def files(self) -> list[str]:
        return [*self.statics, *self.pictures]


def why_not(version: Version) -> str:
    """A sentence for the visitor, or "" if the version can be used offline."""
    if can_be_packed(compiled(version)):
        return ""
    return _("This guide needs a connection: it is too large to work out on a phone.")


def guide_of(version: Version, *, exported: bool = False, **context: Any) -> Guide:
    """In the active language. Nothing of the visitor is in it."""
    base, slug, prefix = shown(version), version.base.slug, "static/" if exported else "/static/"
    digests = dict.fromkeys(picture.digest for picture in base.document.pictures())
    size = SIZES[1] if len(digests) <= FEW_PICTURES else SIZES[0]
    addresses = {each: f"pictures/{each}.webp" if exported else picture_url(slug, each, size) for each in digests}
    context |= {"offline": True, "exported": exported, "base": version.base, **front_page(version)}
    page = render_to_string("offline/guide.html", context | {"pack": _pack(version, base, addresses)})
    own = Path(str(finders.find("offline")))
    scripts = [file.relative_to(own.parent).as_posix() for file in sorted(own.rglob("*")) if file.is_file()]
    return Guide(
        _readdressed(page, addresses).replace('="/static/', f'="{prefix}'),
        {prefix + name: Path(str(finders.find(name))) for name in [*_STATIC.findall(page), *scripts]},
        {address: picture_path(digest, size) for digest, address in addresses.items()},
    )


def _readdressed(text: str, addresses: dict[str, str]) -> str:
    """With every size of a picture leading to the one that the guide has."""
    return _PICTURE.sub(lambda found: addresses.get(found[1], found[0]), text)


@cached(
    LRUCache(CACHED_CHARACTERS, getsizeof=len),
    key=lambda version, base, addresses: (
        version.content_id,
        str(version),
        base.language,
        get_language(),
        *addresses.values(),
    ),
    condition=threading.Condition(),
)
def _pack(version: Version, base: Compiled, addresses: dict[str, str]) -> str:
    """Compressed, since a web host may not do it and a phone keeps the page as it is."""
    pack = pack_of(base, version.base.slug) | {"version": str(version), "pictures": addresses}
    return deflated(_readdressed(json.dumps(pack, cls=DjangoJSONEncoder, ensure_ascii=False), addresses).encode())
