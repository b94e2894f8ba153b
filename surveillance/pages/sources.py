"""Sources: their status, uploads, mappings and keys."""

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect

from charts import Chart, Series, line_chart
from engine import InputError
from engine.messages import message as _
from jobs.queue import keep_upload
from knowledge.previews import preview
from pages.removing import ask_first
from surveillance.intake.receipts import Receipt
from surveillance.models import Source, Watch
from surveillance.pages.figures import PERIODS, statuses, with_gaps
from surveillance.pages.forms import SourceForm, UploadForm
from surveillance.pages.frame import official_page, show, to_job
from surveillance.pages.losses import lost_with_source
from surveillance.pages.matching import Matching
from surveillance.pages.phrases import unread_phrases
from surveillance.schedule import deletion_job, upload_job
from surveillance.sources import renew_key, revoke_key, save_source, source_named
from surveillance.wording import receipt_in_words

DELIVERIES = 5


@official_page("GET", "POST")
def sources(request: HttpRequest, watch: Watch) -> HttpResponse:
    form = UploadForm(request.POST, request.FILES) if request.method == "POST" else UploadForm()
    if form.is_valid():
        chosen = form.cleaned_data
        matching = Matching(source_named(watch.base, chosen["source"]), request.POST, chosen["attributes"])
        if page := preview(request, form, matching.understand, choices=lambda: matching.form):
            return page
        file = chosen.pop("file")
        if matching.form.fields:
            chosen |= {"attributes": [], "mapping": matching.mapping}
        title = _("Loading {}", file.name)
        return to_job(request, watch, upload_job, title, stored=keep_upload(file), name=file.name, **chosen)
    return show(request, watch, "sources", sources=statuses(watch), form=form)


@official_page("GET", "POST")
def source(request: HttpRequest, watch: Watch, pk: int | None = None) -> HttpResponse:
    found = get_object_or_404(watch.base.sources, pk=pk) if pk is not None else Source(base=watch.base)
    name = str(found)
    form = SourceForm(request.POST if request.method == "POST" else None, instance=found)
    if form.is_valid():
        try:
            save_source(found)
        except InputError as error:
            form.add_error("name", str(error))
        else:
            messages.success(request, _("Saved. It applies to records sent from now on."))
            return redirect(found)
    if pk is None:
        return show(request, watch, "source", "sources", form=form)
    receipts = [(delivery, Receipt(**delivery.receipt)) for delivery in found.deliveries.all()[:DELIVERIES]]
    deliveries = [(delivery, receipt, receipt_in_words(receipt)) for delivery, receipt in receipts]
    context = {"source": found, "name": name, "form": form, "deliveries": deliveries, "chart": _volume(found)}
    return show(request, watch, "source", "sources", phrases=unread_phrases(request, found), **context)


def _volume(found: Source) -> Chart | None:
    days = sorted(found.days.filter(records__gt=0).order_by("-date").values_list("date", "records")[:PERIODS])
    if not days:
        return None
    series = Series(_("Records"), *with_gaps([day for day, _count in days], [count for _day, count in days]))
    note = _("A gap is a time in which it sent nothing.")
    return line_chart(_("Records received"), [series], x_label=_("Date"), y_label=_("Records"), note=note)


@official_page("POST")
def key(request: HttpRequest, watch: Watch, pk: int) -> HttpResponse:
    found = get_object_or_404(watch.base.sources.exclude(key=""), pk=pk)
    revoking = "revoke" in request.POST
    if found.secret_digest:
        question = _("Revoke the key of {}?", found) if revoking else _("Replace the key of {}?", found)
        goes = [_("Its present key. A system that uses it cannot send records until it has a new one.")]
        button = _("Revoke the key") if revoking else _("Make a new key")
        if page := ask_first(request, question, goes=goes, button=button, back=found.get_absolute_url()):
            return page
    if revoking:
        revoke_key(found)
        messages.success(request, _("The key no longer works."))
        return redirect(found)
    return show(request, watch, "key", "sources", source=found, secret=renew_key(found))


@official_page("GET", "POST")
def delete(request: HttpRequest, watch: Watch, pk: int) -> HttpResponse:
    found = get_object_or_404(watch.base.sources.exclude(key=""), pk=pk)
    return ask_first(
        request,
        _("Delete {}?", found),
        goes=lost_with_source(found),
        stays=_("Alerts keep their notes. No copy of the records is kept: to have them back, send the files again."),
        button=_("Delete it and its records"),
        back=found.get_absolute_url(),
    ) or to_job(request, watch, deletion_job, _("Deleting {}", found), source=found.pk)
