"""The official's forms."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from django import forms
from django.utils.translation import gettext_lazy as _

from engine import InputError
from knowledge.core.names import Index, fold
from knowledge.previews import TableField
from surveillance.analysis.model import Model
from surveillance.intake.rows import check_columns
from surveillance.models import MAX_NAME, Alert, Event, Source, Watch
from surveillance.pages.frame import UNEXPLAINED_NAME
from surveillance.sources import keep_attributes, pairs_in, recent_places

MAX_CHOICES = 60  # a base with more diagnoses has their names typed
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
            self.add_error("columns", list(error.problems))  # type: ignore[arg-type]


class WatchForm(Plain, forms.ModelForm):
    watched: forms.Field = Lines(label=_("Watched diseases"))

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
        self.fields["watched"].help_text = _("One record that makes any of these more likely than not raises an alert.")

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


class RecordFilter(Plain, forms.Form):
    cause: forms.Field = forms.CharField(label=_("Cause"), required=False)
    source = forms.TypedChoiceField(label=_("Source"), required=False, coerce=int)
    attribute = forms.ChoiceField(label=_("Attribute"), required=False)
    value = forms.CharField(label=_("Value"), required=False, max_length=MAX_NAME)
    first = forms.DateField(label=_("From"), required=False, widget=DATE_INPUT)
    last = forms.DateField(label=_("Until"), required=False, widget=DATE_INPUT)
    page = forms.IntegerField(required=False, min_value=1, max_value=100_000, widget=forms.HiddenInput)

    def __init__(self, data: Any, watch: Watch, model: Model, events: list[Event]) -> None:
        super().__init__(data)
        self.model, sources, anything = model, list(watch.base.sources.all()), ("", _("Any"))
        self.sources = [source.pk for source in sources]
        # A source may have stopped keeping an attribute that its old records still have.
        names = {name for source in sources for name in source.attributes} | {event.name for event in events}
        names |= {data["attribute"]} if data.get("attribute", "").isprintable() and data.get("attribute") else set()
        self.fields["source"].choices = [anything, *((source.pk, str(source)) for source in sources)]  # type: ignore[attr-defined]
        self.fields["attribute"].choices = [anything, *((name, name) for name in sorted(names))]  # type: ignore[attr-defined]
        if len(model.causes) <= MAX_CHOICES:
            causes = [anything, *((cause.key, cause.name) for cause in model.causes), ("-", UNEXPLAINED_NAME)]
            self.fields["cause"].widget = forms.Select(choices=causes)

    def clean_cause(self) -> str:
        name, base = self.cleaned_data["cause"], self.model.compiled
        if name in ("", "-"):
            return name
        with as_form_error():
            key = base.diagnoses[base.names.diagnoses(name)[0]].key
        if key not in self.model.columns:
            raise forms.ValidationError(_("That is a healthy state. Choose a cause."))
        return key


class SimulationForm(Plain, forms.Form):
    days = forms.IntegerField(label=_("Days"), initial=84, min_value=1)
    start = forms.CharField(
        label=_("First day"), required=False, widget=DATE_INPUT, help_text=_("Left empty, the last day is today.")
    )
    volume = forms.CharField(
        label=_("Ordinary records a day"), initial="100", help_text=_("A number, or a curve such as 0:100 83:150.")
    )
    weekend = forms.FloatField(label=_("Volume at weekends, against weekdays"), initial=1, min_value=0)
    outbreaks = Lines(label=_("Outbreaks"), help_text=_("A diagnosis, @, and a curve of further cases a day."))
    probabilities = Lines(
        label=_("Probabilities"), help_text=_("A diagnosis or variable=state, @, and a curve of its probability.")
    )
    attributes = Lines(label=_("Attributes"), initial="district=North,South,East,West", help_text=_("Drawn evenly."))
    exposure = forms.CharField(
        label=_("Exposure"),
        required=False,
        initial=_("attended the fair"),
        help_text=_("A yes/no attribute that most outbreak cases have, and few others."),
    )
    seed = forms.IntegerField(label=_("Seed"), initial=0, min_value=0, help_text=_("The same seed, the same records."))
    source = forms.CharField(label=_("Load as the source"), initial=_("Simulation"), max_length=MAX_NAME)

    def __init__(self, data: Any, watch: Watch, model: Model) -> None:
        super().__init__(data, initial={"outbreaks": f"{model.causes[0].key}@70:0 83:20"})
        self.watch = watch

    def clean(self) -> None:
        # Imported here, so that starting the server does not load SciPy's interpolation.
        from surveillance.simulator import Simulation

        if not self.errors:
            settings = {name: value for name, value in self.cleaned_data.items() if name != "source"}
            with as_form_error():
                self.simulation = Simulation(self.watch.base, **settings)
