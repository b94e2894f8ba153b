"""A guide as a static site: files that work from any folder of any web host."""

from collections.abc import Iterator
from pathlib import Path
from typing import IO
from zipfile import ZIP_DEFLATED, ZIP_STORED, ZipFile

from django.core.files.storage import default_storage

from diagnose.offline import saving
from diagnose.offline.guide import guide_of
from diagnose.offline.pack import MAX_LISTED, can_be_packed
from engine import InputError
from engine.messages import message as _
from knowledge.models import Version
from knowledge.versions import compiled
from pages.languages import speaking

FRONT_PAGE = "index.html"
ANY_DIGEST = "[0-9a-f]" * 64


def site_files(version: Version) -> Iterator[tuple[str, bytes]]:
    """Each file's path and content. The pages come last, so a site that is being replaced never lacks a part."""
    base = compiled(version)
    if not can_be_packed(base):
        problem = _(
            "“{}” is too large to work out in a browser: its values times its joint states are over {:,}. "
            "Give people the link to this site instead.",
            version.base.slug,
            MAX_LISTED,
        )
        raise InputError(problem)
    own, *others = base.languages
    pages = {own: FRONT_PAGE} | {language: f"index.{language.lower()}.html" for language in others}
    guides, beside = {}, dict[str, bytes]()
    for language, name in pages.items():
        with speaking(language):
            guides[name] = guide_of(version, exported=True, editions=pages if others else {}, home=name)
            beside |= saving.beside_static_page(version, guides[name], name)
    front = guides[FRONT_PAGE]
    for address, file in front.statics.items():
        yield address, file.read_bytes()
    for address, stored in front.pictures.items():
        with default_storage.open(stored) as picture:
            yield address, picture.read()
    for name, guide in guides.items():
        yield name, guide.page.encode()
    yield "service-worker.js", saving.WORKER.encode()
    yield from beside.items()


def write_folder(version: Version, folder: Path) -> list[Path]:
    """An earlier export there is replaced, and whatever else the folder holds is left alone."""
    front, files = folder / FRONT_PAGE, dict(site_files(version))
    if front.exists() and not _is_guide(front):
        raise InputError(_("{} is some other page, and would be lost. Choose an empty folder.", front))
    earlier = _earlier_export(folder) if front.exists() else []
    written = [folder / name for name in files]
    for path, content in zip(written, files.values(), strict=True):
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content)
    for path in set(earlier) - set(written):
        path.unlink(missing_ok=True)
    return written


def _is_guide(page: Path) -> bool:
    return b'<script id="pack"' in page.read_bytes()


def _earlier_export(folder: Path) -> list[Path]:
    """Its translations and pictures. A page of the owner's own may have a name like a translation's."""
    pages = filter(_is_guide, folder.glob("index.*.html"))
    translations = [folder / f"{page.name}{ending}" for page in pages for ending in ("", ".json", ".webmanifest")]
    return [*translations, *folder.glob(f"pictures/{ANY_DIGEST}.webp")]


def write_zip(version: Version, file: IO[bytes]) -> None:
    with ZipFile(file, "w") as archive:
        for name, content in site_files(version):
            archive.writestr(name, content, ZIP_STORED if name.endswith(".webp") else ZIP_DEFLATED)
