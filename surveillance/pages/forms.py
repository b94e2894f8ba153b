"""The official's forms."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from django import forms
from django.utils.translation import gettext_lazy as _

from engine import InputError
from engine.outbreaks import Condition
from knowledge.core.names import Index, fold
from knowledge.previews import TableField
from surveillance.analysis.model import Model
from surveillance.analysis.selection import Test
from surveillance.intake.rows import check_columns
from surveillance.models import MAX_NAME, Alert, Event, Source, Watch
from surveillance.pages.frame import UNEXPLAINED_NAME
from surveillance.sources import keep_attributes, pairs_in, recent_places

MAX_CHOICES = 60  # a base with more diagnoses has their names typed
DAMAGED_LINK = _("This link is damaged. Open it again from the figure that it came from.")
DATE_INPUT = forms.DateInput({"type": "date"}, format="%Y-%m-%d")  # each field takes a copy


@contextmanager
def as_form_error() -> Iterator[None]:
    try:
        yield
    except InputError as error:
        raise forms.ValidationError(list(error.problems)) from None


class Plain:
    """Labels without a colon."""

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **{**kwargs, "label_suffix": ""})


class Lines(forms.CharField):
    """A list, typed one entry a line."""

    def __init__(self, **options: Any) -> None:
        super().__init__(required=False, widget=forms.Textarea({"rows": 2}), **options)

    def prepare_value(self, value: Any) -> Any:
        if isinstance(value, dict):
            value = [f"{theirs} = {ours}" for theirs, ours in sorted(value.items())]
        return "\n".join(value) if isinstance(value, list) else value

    def clean(self, value: Any) -> Any:
        return [line.strip() for line in super().clean(value).splitlines() if line.strip()]


class Pairs(Lines):
    def clean(self, value: Any) -> Any:
        with as_form_error():
            return pairs_in(super().clean(value))


def attributes_field() -> Lines:
    text = _("One a line, such as a place or an event. Every other column is dropped, so that no name gets in.")
    return Lines(label=_("Further columns to keep"), help_text=text)


class ResponseForm(Plain, forms.Form):
    text = forms.CharField(label=_("Note"), required=False, max_length=5000, widget=forms.Textarea({"rows": 2}))
    status = forms.ChoiceField(choices=Alert.Status.choices, required=False)
    seen = forms.FloatField(required=False)  # the excess that the page showed


class UploadForm(Plain, forms.Form):
    source = forms.CharField(
        label=_("Source"),
        max_length=MAX_NAME,
        help_text=_("Who sent them. A new name makes a new source."),
        widget=forms.TextInput({"list": "source-names"}),
    )
    file = TableField(label=_("File"), help_text=_("CSV or a workbook. You will match its columns in the next step."))
    attributes = attributes_field()


class SourceForm(Plain, forms.ModelForm):
    attributes = attributes_field()
    columns = Pairs(label=_("Columns to rename"), help_text=_("One a line, theirs first: visit day = date"))
    synonyms = Pairs(label=_("Synonyms"), help_text=_("One a line, for a finding or a value: Fieber = fever"))

    class Meta:
        model = Source
        fields = ["name", "attributes", "columns", "synonyms", "date_order", "unlisted"]

    def clean_attributes(self) -> list[str]:
        checked = Source()
        with as_form_error():
            keep_attributes(checked, self.cleaned_data["attributes"])
        return checked.attributes

    def clean(self) -> None:
        """A column that is renamed to nothing known would be dropped from every file."""
        super().clean()
        if self.errors or not self.instance.base.current:
            return
        checked = Source(base=self.instance.base, **{key: self.cleaned_data[key] for key in ("attributes", "synonyms")})
        try:
            check_columns(checked, self.cleaned_data["columns"])
        except InputError as error:
            self.add_error("columns", list(error.problems))


class WatchForm(Plain, forms.ModelForm):
    watched: forms.Field = Lines(label=_("Watched diseases"))
    shown = forms.JSONField(required=False, widget=forms.HiddenInput)  # the settings as the page showed them

    class Meta:
        model = Watch
        fields = ["false_alarms", "watched", "window", "use_sessions", "southern"]

    def __init__(self, data: Any, watch: Watch, model: Model) -> None:
        super().__init__(data, instance=watch)
        self.model = model
        if len(model.causes) <= MAX_CHOICES:
            self.fields["watched"] = forms.MultipleChoiceField(
                label=self.fields["watched"].label,
                choices=[(cause.key, cause.name) for cause in model.causes],
                required=False,
                widget=forms.CheckboxSelectMultiple,
            )
        else:
            columns = [model.columns[key] for key in watch.watched if key in model.columns]
            self.initial["watched"] = [(model.names if _is_unique(model, at) else model.keys)[at] for at in columns]
        self.initial["shown"] = {name: getattr(watch, name) for name in self.Meta.fields}
        self.fields["watched"].help_text = _("One record that makes any of these more likely than not raises an alert.")

    def changes(self) -> dict[str, Any]:
        """Only what this official changed, so that a colleague's change since the page was opened stays."""
        chosen = self.cleaned_data
        shown = chosen["shown"] if isinstance(chosen["shown"], dict) else {}
        return {name: chosen[name] for name in self.Meta.fields if chosen[name] != shown.get(name)}

    def clean_watched(self) -> list[str]:
        base = self.model.compiled
        with as_form_error():
            found = [position for name in self.cleaned_data["watched"] for position in base.names.diagnoses(name)]
        return [base.diagnoses[position].key for position in dict.fromkeys(found)]


class EventForm(Plain, forms.ModelForm):
    new_place = forms.BooleanField(label=_("The place is spelt rightly"), required=False, widget=forms.HiddenInput)

    class Meta:
        model = Event
        fields = ["name", "attribute", "place", "first", "last"]
        widgets = {"first": DATE_INPUT, "last": DATE_INPUT}
        help_texts = {
            "attribute": _("A column that the sources keep, such as district."),
            "last": _("Allow for the days that people take to fall ill."),
        }

    def clean_attribute(self) -> str:
        """An event on an attribute that no record has would never be met, and nobody would know."""
        kept = {fold(name): name for source in self.instance.base.sources.all() for name in source.attributes}
        if name := kept.get(fold(self.cleaned_data["attribute"])):
            return name
        problem = _("No source keeps that column. Add it to a source first. Kept so far: %s.")
        raise forms.ValidationError(problem % (", ".join(sorted(kept.values())) or _("none")))

    def clean(self) -> None:
        """So would an event in a misspelt place. It may be right, though, if no record has come from there yet."""
        super().clean()
        chosen = self.cleaned_data
        if self.errors or chosen["new_place"]:
            return
        places = recent_places(self.instance.base, chosen["attribute"])
        if fold(chosen["place"]) in places or not places:
            chosen["place"] = places.get(fold(chosen["place"]), chosen["place"])
            return
        self.fields["new_place"].widget = forms.CheckboxInput()
        nearest = Index((name, name, "", ()) for name in places.values()).nearest(chosen["place"])
        problem = _("No recent record is from here. The nearest: %s. Correct it, or tick that it is spelt rightly.")
        self.add_error("place", problem % ", ".join(nearest))


class ContextForm(Plain, forms.Form):
    file = TableField(
        label=_("Dated table"),
        help_text=_("CSV or a workbook: date (or from and until), and a column for each context variable."),
    )

    date_order = forms.ChoiceField(label=_("Order of dates"), choices=Source.DateOrder.choices, required=False)


class RemovalForm(forms.Form):
    kind = forms.ChoiceField(choices=[("event", "event"), ("context", "context")])
    remove = forms.IntegerField()


def _is_unique(model: Model, column: int) -> bool:
    """Whether a cause's name, typed in, leads back to it alone."""
    base = model.compiled
    return [base.diagnoses[at].key for at in base.names.diagnoses(model.names[column])] == [model.keys[column]]


class RecordFilter(Plain, forms.Form):
    cause: forms.Field = forms.CharField(label=_("Count the cases of"), required=False)
    source = forms.TypedChoiceField(label=_("Source"), required=False, coerce=int)
    attribute = forms.ChoiceField(label=_("Attribute"), required=False)
    value = forms.CharField(label=_("Value"), required=False, max_length=MAX_NAME)
    first = forms.DateField(label=_("From"), required=False, widget=DATE_INPUT)
    last = forms.DateField(label=_("Until"), required=False, widget=DATE_INPUT)
    # The conditions behind a figure, as [[attribute, relation, value, whether it must hold], …].
    where = forms.JSONField(required=False, widget=forms.HiddenInput, error_messages={"invalid": DAMAGED_LINK})

    def __init__(self, data: Any, watch: Watch, model: Model, events: list[Event]) -> None:
        super().__init__(data)
        self.model, sources, anything = model, list(watch.base.sources.all()), ("", _("Any"))
        self.sources = [source.pk for source in sources if not source.simulated]
        # A source may have stopped keeping an attribute that its old records still have.
        names = {name for source in sources for name in source.attributes} | {event.name for event in events}
        names |= {data["attribute"]} if data.get("attribute", "").isprintable() and data.get("attribute") else set()
        self.fields["source"].choices = [anything, *((source.pk, str(source)) for source in sources)]  # type: ignore[attr-defined]
        self.fields["attribute"].choices = [anything, *((name, name) for name in sorted(names))]  # type: ignore[attr-defined]
        if len(model.causes) <= MAX_CHOICES:
            causes = [anything, *((cause.key, cause.name) for cause in model.causes), ("-", UNEXPLAINED_NAME)]
            self.fields["cause"].widget = forms.Select(choices=causes)
        elif (column := model.columns.get(data.get("cause") or "-")) is not None and _is_unique(model, column):
            self.data = {**data.dict(), "cause": model.names[column]}

    def clean_where(self) -> list[Test]:
        try:
            listed = self.cleaned_data["where"] or []
            tests = [(Condition(str(name), how, str(value)), bool(wanted)) for name, how, value, wanted in listed]
            for condition, _wanted in tests:
                condition.holds({})  # a range whose end is no number fails here
        except (TypeError, ValueError):
            raise forms.ValidationError(DAMAGED_LINK) from None
        if any(condition.relation not in ("=", ">=", "<") for condition, _wanted in tests):
            raise forms.ValidationError(DAMAGED_LINK)
        return tests

    def clean(self) -> None:
        chosen = self.cleaned_data
        if chosen.get("value") and not chosen.get("attribute"):
            self.add_error("attribute", _("Choose the attribute that has this value."))
        elif chosen.get("attribute") and chosen.get("value") == "":
            self.add_error("value", _("Type the value to look for, or choose Any as the attribute."))
        if chosen.get("first") and chosen.get("last") and chosen["first"] > chosen["last"]:
            self.add_error("last", _("The last date is before the first. Swap them."))

    def clean_cause(self) -> str:
        name, base = self.cleaned_data["cause"], self.model.compiled
        if name in ("", "-"):
            return name
        with as_form_error():
            key = base.diagnoses[base.names.diagnoses(name)[0]].key
        if key not in self.model.columns:
            raise forms.ValidationError(_("That is a healthy state. Choose a cause."))
        return key
