"""Importing a file in two steps: a preview, and then the change."""

from collections.abc import Iterator, Sequence
from typing import Any, BinaryIO, cast

from django.contrib.auth.models import User
from django.core.files.storage import default_storage
from django.db import transaction
from pydantic import BaseModel, model_validator

from engine import InputError
from engine.messages import message as _
from knowledge import drafts
from knowledge.core.diagnoses import diagnoses_of
from knowledge.core.document import Document, Picture
from knowledge.core.keys import adopt_keys
from knowledge.core.tables import network_of
from knowledge.core.upgrades import FIRST_FORMAT, FORMAT, upgraded
from knowledge.files.importing import Imported, add_to_library, read_base
from knowledge.files.networks import NeedsDiagnoses
from knowledge.history import action
from knowledge.models import KnowledgeBase
from knowledge.workbench.checks import Check, run_checks
from knowledge.workbench.diff import Difference, difference
from knowledge.workbench.reports import Worded, keep_report, read_report
from knowledge.workbench.starting import start_base

NAMES_SHOWN = 30


class Upload(BaseModel):
    stored: str
    name: str
    size: int
    several: bool = False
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
    counts: dict[str, int] = {}
    diagnoses: list[str] = []
    findings: list[str] = []
    checks: list[Check] = []
    difference: Difference | None = None  # from the draft that it would replace
    revision: int = 0

    def choices(self) -> Iterator[tuple[str, list[tuple[str, str]], bool]]:
        """Each variable, its states with the value that ticks each, and whether any of those is ticked."""
        for name, states in self.upload.variables.items():
            values = [f"{name}={state}" for state in states]
            yield name, list(zip(states, values, strict=True)), not set(values).isdisjoint(self.ticked)


def preview_import(upload: Upload, diagnoses: Sequence[str], user: User, base: KnowledgeBase | None) -> Preview:
    try:
        with default_storage.open(upload.stored) as file:
            imported = read_base(cast(BinaryIO, file), upload.name, diagnoses=diagnoses, several=upload.several)
        checks, compiled = run_checks(imported.document)
        if not compiled:  # A draft may be unfinished, but its links and cells must be sound.
            network_of(imported.document)
    except NeedsDiagnoses as error:
        upload.variables = error.variables
        return Preview(upload=upload, problems=list(error.problems) if diagnoses else [], ticked=list(diagnoses))
    except InputError as error:
        return Preview(upload=upload, problems=list(error.problems), ticked=list(diagnoses))
    document = imported.document
    names = [diagnosis.name for diagnosis in diagnoses_of(document)]
    findings = [variable.name for variable in document.variables if variable.askable]
    if base:
        document.settings.name = document.settings.name or base.name
        adopt_keys(document, drafts.draft_keys(base))
    staged = Staged(document=document, pictures=imported.pictures, format=FORMAT)
    return Preview(
        upload=upload,
        staged=keep_report(staged, user.pk, base.pk if base else None),
        name=document.settings.name,
        notices=imported.notices,
        counts={"diagnoses": len(names), "findings": len(findings), "pictures": len(imported.pictures)},
        diagnoses=names[:NAMES_SHOWN],
        findings=findings[:NAMES_SHOWN],
        checks=checks,
        revision=base.revision if base else 0,
        difference=difference(drafts.load_draft(base), document) if base else None,
    )


def accept_import(preview: Preview, name: str, user: User, base: KnowledgeBase | None) -> KnowledgeBase:
    """Make what was previewed the draft of the base, or of a new one."""
    staged = read_report(Staged, preview.staged, user.pk, base.pk if base else None)
    imported = Imported(staged.document, pictures=staged.pictures)
    if base and base.revision != preview.revision:
        raise InputError(_("Someone changed the draft after this preview was made. Upload the file again to compare."))
    if base:  # The pictures first, so that the draft never shows one that the library lacks.
        add_to_library(base, imported)
        line = action("base.import", file=preview.upload.name)
        drafts.save_draft(base, imported.document, user, line, preview.revision)
    else:
        with transaction.atomic():
            base = start_base(name, imported.document, user)
            add_to_library(base, imported)
    default_storage.delete(preview.upload.stored)  # A zip may hold photos that say where they were taken.
    return base
