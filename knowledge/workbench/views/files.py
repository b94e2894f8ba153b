"""Importing a file, with a preview, and exporting one. The writers load openpyxl, so they are imported on use."""

from io import BytesIO
from pathlib import PurePath
from typing import Any

from django.contrib.auth.decorators import login_required
from django.contrib.auth.models import User
from django.core.files.base import ContentFile
from django.core.files.storage import default_storage
from django.http import FileResponse, HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.urls import reverse
from django.views.decorators.http import require_safe
from pydantic import BaseModel

from engine import InputError
from engine.formats import PARENT_ORDERS
from engine.messages import message as _
from jobs.progress import Progress
from jobs.queue import keep_upload
from jobs.removals import drop_uploads
from knowledge import access, drafts
from knowledge.models import KnowledgeBase
from knowledge.workbench.reports import Worded, keep_report, read_report
from knowledge.workbench.transfer import Preview, Upload, UploadForm, accept_import, as_one_file, preview_import
from knowledge.workbench.views.frame import address, editor_job, editor_page, report_at, reporting, run, show
from knowledge.workbench.views.start import experts_only

BYTES_WITHOUT_A_JOB = 60_000
CELLS_WITHOUT_A_JOB = 5_000  # writing a workbook costs far more for each cell than reading the draft


class Export(BaseModel):
    stored: str
    name: str
    notices: list[Worded] = []


@reporting
@experts_only
def import_new(request: HttpRequest) -> HttpResponse:
    return _import(request, None)


@editor_page
def replace(request: HttpRequest, base: KnowledgeBase) -> HttpResponse:
    return _import(request, base)


def _import(request: HttpRequest, base: KnowledgeBase | None) -> HttpResponse:
    if files := request.FILES.getlist("file"):
        form, file = UploadForm(request.POST), as_one_file(files)
        if not form.is_valid():
            raise InputError(_("Choose an encoding from the list."))
        upload = Upload(stored=keep_upload(file), name=file.name or "", size=file.size or 0, **form.cleaned_data)
        return _read(request, base, upload)
    if not (preview := report_at(request, base, Preview, "preview")):
        return redirect(address("files", base) if base else "workbench:new")
    if "accept" in request.POST and preview.staged:
        name = " ".join(request.POST.get("name", "").split())[:200] or preview.upload.name
        slow = _is_slow(preview.upload, base)
        return run(request, base, accept, _("Importing"), slow, token=request.GET["preview"], name=name)
    if request.method == "POST":
        if preview.upload.parent_order == "":
            if (order := request.POST.get("parent_order")) not in PARENT_ORDERS:
                raise InputError(_("Choose where the network came from."))
            preview.upload.parent_order = order
        return _read(request, base, preview.upload)
    name = preview.name or PurePath(preview.upload.name).stem
    return show(request, base, "import", _("Import {}", preview.upload.name), preview=preview, name=name, tab="files")


def _is_slow(upload: Upload, base: KnowledgeBase | None) -> bool:
    return upload.size > BYTES_WITHOUT_A_JOB or bool(base and drafts.is_large(base))


def _read(request: HttpRequest, base: KnowledgeBase | None, upload: Upload) -> HttpResponse:
    chosen = request.POST.getlist("diagnosis")
    if upload.variables and not chosen:
        raise InputError(_("Tick at least one variable."))
    # A variable whose disorders are ticked one by one needs no entry of its own.
    detailed = {name for name, states in upload.variables.items() for state in states if f"{name}={state}" in chosen}
    arguments = {"upload": upload.model_dump(), "diagnoses": [each for each in chosen if each not in detailed]}
    return run(request, base, read, _("Reading {}", upload.name), _is_slow(upload, base), **arguments)


@editor_job("workbench.read_file")
def read(
    progress: Progress, base: KnowledgeBase | None, user: User, upload: dict[str, Any], diagnoses: list[str]
) -> str:
    preview = preview_import(Upload(**upload), diagnoses, user, base, progress)
    token = keep_report(preview, user.pk, base.pk if base else None)
    if not preview.asks:  # A zip may hold photos that say where they were taken.
        drop_uploads(preview.upload.stored)
    return address("replace", base, preview=token) if base else f"{reverse('workbench:import')}?preview={token}"


@editor_job("workbench.accept_file")
def accept(progress: Progress, base: KnowledgeBase | None, user: User, token: str, name: str) -> str:
    return address("overview", accept_import(token, name, user, base))


@editor_page
def files(request: HttpRequest, base: KnowledgeBase) -> HttpResponse:
    from knowledge.files.exporting import EXPORT_FORMATS

    if (extension := request.POST.get("format")) in EXPORT_FORMATS:
        slow, live = drafts.is_large(base, CELLS_WITHOUT_A_JOB), request.POST.get("which") == "live"
        return run(request, base, export, _("Writing the file"), slow, extension=extension, live=live, direct=not slow)
    ready = report_at(request, base, Export, "export")
    return show(request, base, "files", _("Files"), formats=EXPORT_FORMATS, ready=ready)


@editor_job("workbench.export")
def export(progress: Progress, base: KnowledgeBase, user: User, extension: str, live: bool, direct: bool) -> str:
    """A file that leaves something out is handed over only with the notice that says so."""
    from knowledge.files.exporting import write_base
    from knowledge.files.importing import stored_picture

    document = base.current.content.document() if live and base.current else drafts.load_draft(base)

    def picture(digest: str) -> bytes:
        progress(message=_("Adding the pictures."))
        return stored_picture(digest)

    written, name = write_base(document, extension, picture), base.slug + extension
    ready = Export(stored=keep_upload(ContentFile(written.data, name)), name=name, notices=written.notices)
    page = "download" if direct and not written.notices else "files"
    return address(page, base, export=keep_report(ready, user.pk, base.pk))


@require_safe
@access.requires(access.EDIT)
def download(request: HttpRequest, base: KnowledgeBase) -> FileResponse:
    ready = read_report(Export, request.GET.get("export", ""), request.user.pk, base.pk)
    return FileResponse(default_storage.open(ready.stored), as_attachment=True, filename=ready.name)


@require_safe
@login_required
def template(request: HttpRequest) -> FileResponse:
    from knowledge.files.exporting import template_workbook

    return FileResponse(BytesIO(template_workbook()), as_attachment=True, filename="telltale-template.xlsx")
