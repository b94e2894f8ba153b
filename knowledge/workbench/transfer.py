"""Importing a file in two steps: a preview, and then the change."""

from collections.abc import Callable, Iterator, Sequence
from pathlib import PurePath
from shutil import copyfileobj
from tempfile import SpooledTemporaryFile
from typing import Any, BinaryIO, cast
from zipfile import ZipFile

from django import forms
from django.contrib.auth.models import User
from django.core.files import File
from django.core.files.storage import default_storage
from django.core.files.uploadedfile import UploadedFile
from django.db import transaction
from django.http import Http404
from django.utils.translation import gettext_lazy
from pydantic import BaseModel, model_validator

from engine import InputError
from engine.formats import NeedsParentOrder
from engine.messages import message as _
from jobs.removals import remove_soon
from knowledge import drafts
from knowledge.core.document import Document, Picture
from knowledge.core.keys import adopt_keys
from knowledge.core.tables import network_of
from knowledge.core.tabular.reading import IN_MEMORY_BYTES
from knowledge.core.upgrades import FIRST_FORMAT, FORMAT, upgraded
from knowledge.encodings import encoding_field
from knowledge.files.importing import Imported, add_to_library, keep_for_good, read_base
from knowledge.files.networks import NeedsDiagnoses
from knowledge.files.previews import Understanding, understanding_of
from knowledge.files.replacing import keep_translations, keep_unchanged
from knowledge.history import action
from knowledge.models import KnowledgeBase
from knowledge.workbench.checks import Check, run_checks
from knowledge.workbench.consequences import Consequences, consequences
from knowledge.workbench.previewed import PreviewedPictures, drop_previewed, remove_reports
from knowledge.workbench.reports import Worded, keep_report, read_report, report_path
from knowledge.workbench.starting import start_base


class UploadForm(forms.Form):
    """What stands beside the file."""

    several = forms.BooleanField(
        label=gettext_lazy("A case can have several diagnoses at once (only for a sheet)"), required=False
    )
    only = forms.ChoiceField(
        label=gettext_lazy("Diseases to take (only for HPO)"),
        choices={"": gettext_lazy("All"), "OMIM": "OMIM", "ORPHA": "Orphanet"},
        required=False,
    )
    encoding = encoding_field()


class Upload(BaseModel):
    stored: str
    name: str
    size: int
    several: bool = False
    only: str = ""
    encoding: str = ""
    parent_order: str | None = None  # None unless the file leaves it open; then empty until it is chosen
    variables: dict[str, list[str]] = {}  # with their states, if the file does not say which are the diagnoses


class Staged(BaseModel):
    """What was read, apart from its preview so that the page need not load it."""

    document: Document
    pictures: dict[str, Picture] = {}
    format: int = FIRST_FORMAT

    @model_validator(mode="before")
    @classmethod
    def _upgraded(cls, content: dict[str, Any]) -> dict[str, Any]:
        number, pictures = content.get("format", FIRST_FORMAT), content.get("pictures", {})
        shown = upgraded({"settings": {"pictures": list(pictures.values())}}, number)["settings"]["pictures"]
        document = upgraded(content["document"], number)
        return {"document": document, "pictures": dict(zip(pictures, shown, strict=True)), "format": FORMAT}


class Preview(BaseModel):
    upload: Upload
    problems: list[Worded] = []
    ticked: list[str] = []  # the diagnoses that were refused, so that they need not all be ticked again
    staged: str = ""  # the token of its Staged, once the file has been read
    name: str = ""
    notices: list[Worded] = []
    understood: Understanding = Understanding()
    picture_count: int = 0
    checks: list[Check] = []
    consequences: Consequences | None = None  # for the draft that it would replace
    revision: int = 0

    @property
    def asks(self) -> bool:
        """Whether the page has a question about the file, which will then be read again."""
        return not self.staged and (bool(self.upload.variables) or self.upload.parent_order == "")

    def choices(self) -> Iterator[tuple[str, list[tuple[str, str]], bool]]:
        """Each variable, its states with the value that ticks each, and whether any of those is ticked."""
        for name, states in self.upload.variables.items():
            values = [f"{name}={state}" for state in states]
            yield name, list(zip(states, values, strict=True)), not set(values).isdisjoint(self.ticked)


def as_one_file(files: Sequence[UploadedFile]) -> File:
    """Files that were chosen together are read as a zip of them would be."""
    if len(files) == 1:
        return files[0]
    packed = SpooledTemporaryFile(IN_MEMORY_BYTES)  # noqa: SIM115
    with ZipFile(packed, "w") as archive:
        for number, file in enumerate(files):  # in folders, so that two of one name are both seen, and refused
            with archive.open(f"{number}/{file.name}", "w") as member:
                copyfileobj(file, member)
    return File(packed, f"{PurePath(str(files[0].name)).stem}.zip")


def preview_import(
    upload: Upload, diagnoses: Sequence[str], user: User, base: KnowledgeBase | None, progress: Callable[..., None]
) -> Preview:
    """If the file is refused, or the job is cancelled, none of its pictures stays."""
    pictures, preview = PreviewedPictures(progress), None
    try:
        return (preview := _preview(upload, diagnoses, user, base, pictures))
    finally:
        if not (preview and preview.staged):
            drop_previewed(pictures.digests)


def _preview(
    upload: Upload, diagnoses: Sequence[str], user: User, base: KnowledgeBase | None, pictures: PreviewedPictures
) -> Preview:
    if not default_storage.exists(upload.stored):
        return Preview(upload=upload.model_copy(update={"variables": {}}), problems=[_("Upload the file again.")])
    try:
        with default_storage.open(upload.stored) as file:
            imported = read_base(
                cast(BinaryIO, file),
                upload.name,
                keep=pictures.keep,
                diagnoses=diagnoses,
                several=upload.several,
                only=upload.only.split(),
                encoding=upload.encoding,
                parent_order=upload.parent_order or "",
            )
        pictures.progress(message=_("Checking what was read."))
        checks, compiled = run_checks(imported.document)
        if not compiled:  # A draft may be unfinished, but its links and cells must be sound.
            network_of(imported.document)
    except NeedsParentOrder:
        upload.parent_order = ""
        return Preview(upload=upload)
    except NeedsDiagnoses as error:
        upload.variables = error.variables
        problems = list(error.problems) if error.marked else []
        return Preview(upload=upload, problems=problems, ticked=list(diagnoses) or error.marked)
    except InputError as error:
        return Preview(upload=upload, problems=list(error.problems), ticked=list(diagnoses))
    document, draft = imported.document, drafts.load_draft(base) if base else None
    understood = understanding_of(document, imported.typed)
    if base and draft:
        document.settings.name = document.settings.name or draft.settings.name
        adopt_keys(document, drafts.draft_keys(base))
        keep_unchanged(document, draft)
        imported.notices += keep_translations(document, draft)
    staged = Staged(document=document, pictures=imported.pictures, format=FORMAT)
    return Preview(
        upload=upload,
        staged=keep_report(staged, user.pk, base.pk if base else None),
        name=document.settings.name,
        notices=imported.notices,
        understood=understood,
        picture_count=len(imported.pictures),
        checks=checks,
        revision=base.revision if base else 0,
        consequences=consequences(base, document, user, draft) if base else None,
    )


def accept_import(token: str, name: str, user: User, base: KnowledgeBase | None) -> KnowledgeBase:
    """Make what was previewed the draft of the base, or of a new one. The preview then goes, with its files."""
    whose = user.pk, base.pk if base else None
    try:
        preview = read_report(Preview, token, *whose)
        staged = read_report(Staged, preview.staged, *whose)
    except Http404:
        raise InputError(_("This preview has been accepted already, or is too old.")) from None
    imported = Imported(staged.document, pictures=staged.pictures)
    if base and base.revision != preview.revision:
        raise InputError(_("Someone changed the draft after this preview was made. Upload the file again to compare."))
    keep_for_good(imported)
    if base:  # The pictures first, so that the draft never shows one that the library lacks.
        add_to_library(base, imported)
        line = action("base.import", file=preview.upload.name)
        drafts.save_draft(base, imported.document, user, line, preview.revision)
    else:
        with transaction.atomic():
            base = start_base(name, imported.document, user)
            add_to_library(base, imported)
    reports = [report_path(Preview, token, *whose), report_path(Staged, preview.staged, *whose)]
    remove_soon(remove_reports, paths=reports)
    return base
