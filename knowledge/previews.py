"""The step between uploading a table and using it: a page that shows how its first rows were understood.

A form takes the table in a `TableField`. Once the form is valid, its view returns what `preview` gives, unless that is
None. The page sends the same form back to the same view, with a signed note of where its files wait.
"""

from collections.abc import Callable, Iterator
from contextlib import nullcontext
from typing import Any, BinaryIO, cast

from django import forms
from django.core import signing
from django.core.files.storage import default_storage
from django.core.files.uploadedfile import UploadedFile
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.utils.html import format_html
from django.utils.translation import gettext_lazy as _

from engine import InputError
from jobs.queue import KeptUpload, keep_upload
from jobs.removals import drop_uploads
from knowledge.core.compiled import Compiled
from knowledge.core.document import Document, content_hash
from knowledge.core.tabular.reading import TABLE_EXTENSIONS, Sheet, in_utf8, is_workbook, read_table
from knowledge.core.understanding import Understood
from knowledge.drafts import load_draft
from knowledge.encodings import encoding_field
from knowledge.models import KnowledgeBase

STEP = "preview"  # the field that says what to do: "show", "confirm" or "cancel"
SALT = "knowledge.previews"
ADJUSTABLE = ("truth", "blanks", "missing", "date_order")  # a form's choices that bear on how its table is read
SHOWN_COLUMNS = 60


class WaitingInput(forms.FileInput):
    """Its files may be newly sent, or have waited through a preview."""

    def value_from_datadict(self, data: Any, files: Any, name: str) -> Any:
        if not (note := data.get(f"{name}-waiting")):
            return super().value_from_datadict(data, files, name)
        try:
            noted = signing.loads(note, salt=SALT)
        except signing.BadSignature:
            noted = []
        waiting = [KeptUpload(*each) for each in noted if default_storage.exists(each[0])]
        return waiting if self.allow_multiple_selected else next(iter(waiting), None)


class TableInput(WaitingInput):
    def render(self, *args: Any, **kwargs: Any) -> Any:
        return format_html('<input type="hidden" name="{}" value="show">{}', STEP, super().render(*args, **kwargs))


class TableField(forms.FileField):
    def __init__(self, **options: Any) -> None:
        super().__init__(widget=TableInput({"accept": ",".join([*TABLE_EXTENSIONS, ".gz"])}), **options)


class EncodingForm(forms.Form):
    encoding = encoding_field()


def preview(
    request: HttpRequest,
    form: forms.BaseForm,
    understand: Callable[[Sheet], Understood],
    carried: tuple[str, ...] = (),
    choices: Callable[[], forms.BaseForm | None] = lambda: None,
) -> HttpResponse | None:
    """The page, or None once it is confirmed. The form's table is then in UTF-8.

    `carried` names what else was posted that the view needs, such as its button. `choices` gives further fields, which
    may depend on what `understand` found.
    """
    name = next(name for name, field in form.fields.items() if isinstance(field, TableField))
    step, table = request.POST.get(STEP), form.cleaned_data[name]
    if not table or not (step or isinstance(table, KeptUpload)):
        return None
    files = {key: _as_list(form.cleaned_data[key]) for key, f in form.fields.items() if isinstance(f, forms.FileField)}
    if step == "cancel":
        _discard([file for own in files.values() for file in own])
        return redirect(request.get_full_path())
    reading = EncodingForm(request.POST, label_suffix="")
    understood, copy, header, is_text = Understood(), None, [], True
    try:
        with default_storage.open(table.stored) if isinstance(table, KeptUpload) else nullcontext(table) as opened:
            file = cast(BinaryIO, opened)
            is_text = not is_workbook(file, table.name)
            copy = in_utf8(file, table.name, reading.cleaned_data["encoding"] if reading.is_valid() else "")
        sheet = read_table(copy, table.name)
        header = list(sheet.header)
        understood = understand(sheet)
    except InputError as error:
        understood.problems += error.problems
    # Only what she has seen can be confirmed, so a choice that was changed is shown first.
    seen = content_hash(repr(understood))
    if step == "confirm" and copy and not understood.problems and request.POST.get("seen") == seen:
        copy.seek(0)
        form.cleaned_data[name] = UploadedFile(copy, table.name, size=table.size)
        _discard([table])
        return None
    fields = [*(choices() or ()), *_adjustable(form, header), *(reading if is_text else ())]
    shown = {field.name for field in fields}
    hidden = [(key, text) for key in (*form.fields, *carried) if key not in shown for text in request.POST.getlist(key)]
    hidden += [(f"{key}-waiting", _note(own)) for key, own in files.items() if own] + [("seen", seen)]
    context = {"name": table.name, "understood": understood, "fields": fields, "hidden": hidden}
    return render(request, "preview.html", context | _columns(understood) | {"changed": step == "confirm"})


def draft_names(base: KnowledgeBase) -> Compiled:
    """The draft without its tables, which is enough to read cases by."""
    outline = load_draft(base, tables=())
    return Compiled(Document(settings=outline.settings, variables=outline.variables))


def _as_list(files: Any) -> list[Any]:
    return files if isinstance(files, list) else [files] if files else []


def _discard(files: list[Any]) -> None:
    drop_uploads(*(file.stored for file in files if isinstance(file, KeptUpload)))


def _note(files: list[Any]) -> str:
    return signing.dumps([(keep_upload(file), file.name, file.size) for file in files], salt=SALT, compress=True)


def _adjustable(form: forms.BaseForm, header: list[str]) -> Iterator[forms.BoundField]:
    for name in ADJUSTABLE:
        field = form.fields.get(name)
        if field and name == "truth" and header:
            typed = [text] if (text := form.cleaned_data[name]) and text not in header else []
            field.widget = forms.Select(choices=[("", _("Find it")), *((each, each) for each in [*typed, *header])])
            field.help_text = ""
            yield forms.BoundField(form, field, name)
        elif isinstance(field, forms.ChoiceField):
            field.widget = forms.Select(choices=cast(Any, field.choices))
            yield forms.BoundField(form, field, name)


def _columns(understood: Understood) -> dict[str, Any]:
    used = [(heading, meaning) for heading, meaning in understood.columns if meaning]
    unused = [heading for heading, meaning in understood.columns if not meaning]
    return {"used": used[:SHOWN_COLUMNS], "more": max(0, len(used) - SHOWN_COLUMNS), "unused": ", ".join(unused)}
