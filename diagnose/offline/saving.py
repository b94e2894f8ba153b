"""What a browser needs in order to save a guide and to install it."""

import hashlib
import json
from functools import lru_cache
from typing import Any, NamedTuple

from django.core.files.storage import default_storage
from django.template.loader import render_to_string
from django.templatetags.static import static
from django.urls import reverse

from diagnose.offline.guide import Guide, guide_of
from diagnose.offline.syncing import version_name
from diagnose.sessions import default_group
from knowledge.models import Version

# A service worker controls only what is below its own address, so this one line is served at the root.
WORKER = 'import "./static/offline/worker.js";\n'
ICON_SIZES = (192, 512)
ACCENT, PAGE = "#1b6b4a", "#f8f7f3"  # as in telltale.css
MEASURED_PICTURES = 50_000  # whose sizes are remembered, since a bucket would be asked for each


class Edition(NamedTuple):
    """A version's guide in one language, as one release of Telltale makes it."""

    page: str
    listing: dict[str, Any]  # for `save` in static/offline/guides.js


def name_of(version: Version) -> str:
    return version.shown_summary.get("name") or version.base.slug


def about(version: Version, *, exported: bool = False) -> dict[str, Any]:
    """What a new session takes from its guide."""
    return {
        "slug": version.base.slug,
        "name": name_of(version),
        "version": version_name(version),
        "group": default_group(version),
        "address": "./" if exported else version.base.get_absolute_url(),
        "sync": not exported,
    }


def edition_of(version: Version, account: int) -> Edition:
    """`account` is whose it is, or 0 for a public guide."""
    guide, home = guide_of(version), reverse("offline:device")
    places = {"page": reverse("offline:page", args=[version.base.slug]), "home": home, "files": [*guide.files, home]}
    return Edition(guide.page, _listing(guide, about(version) | places | {"account": account}))


def beside_static_page(version: Version, guide: Guide, name: str) -> dict[str, bytes]:
    """The listing and the manifest of a static site's page, by their file names."""
    places = {"page": name, "files": guide.files}
    listing = _listing(guide, about(version, exported=True) | places | {"account": 0})
    manifest = manifest_of(name_of(version), name, root="./")
    return {f"{name}.json": json.dumps(listing).encode(), f"{name}.webmanifest": json.dumps(manifest).encode()}


def device_page() -> str:
    return render_to_string("offline/device.html")


def manifest_of(name: str, start: str, root: str = "/") -> dict[str, Any]:
    icons = [
        {
            "src": root + static(f"offline/icon-{size}.png").lstrip("/"),
            "sizes": f"{size}x{size}",
            "type": "image/png",
            "purpose": purpose,
        }
        for size in ICON_SIZES
        for purpose in ("any", "maskable")
    ]
    look = {"display": "standalone", "theme_color": ACCENT, "background_color": PAGE, "icons": icons}
    return {"name": name, "start_url": start, "scope": root} | look


def _listing(guide: Guide, facts: dict[str, Any]) -> dict[str, Any]:
    """The edition changes with any part, and so with a new release too. A picture's address holds its digest."""
    parts = [guide.page.encode(), *(file.read_bytes() for file in guide.statics.values())]
    edition = hashlib.sha256(b"".join([json.dumps(facts).encode(), *parts])).hexdigest()[:16]
    pictures = sum(map(_size_of, guide.pictures.values()))
    return facts | {"edition": edition, "bytes": sum(map(len, parts)) + pictures}


@lru_cache(MEASURED_PICTURES)
def _size_of(path: str) -> int:
    return default_storage.size(path)
