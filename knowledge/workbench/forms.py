"""The forms. Those that edit save only what was changed, and warn where someone else changed it meanwhile."""

from collections.abc import Iterable
from typing import Any
from urllib.parse import urlencode

from django import forms
from django.http import QueryDict
from django.template.loader import render_to_string
from django.utils.translation import gettext
from django.utils.translation import gettext_lazy as _

from knowledge.core.document import Category, Settings, State, Variable
from knowledge.core.italics import as_written, styled
from knowledge.labels import ROLES
from knowledge.models import KnowledgeBase
from knowledge.workbench.diff import as_text
from knowledge.workbench.entries import fingerprint
from knowledge.workbench.rows import ASKABLE, Rows

MOST_CHOICES = 400

Values = dict[str, Any]  # by the name of the field


class Text(forms.CharField):
    """Optional text, in a box of so many rows."""

    def __init__(self, label: Any, help_text: Any = "", rows: int = 1, **options: Any) -> None:
        widget = forms.Textarea({"rows": rows}) if rows > 1 else forms.TextInput()
        options = {"required": False, "max_length": 10_000, "widget": widget} | options
        super().__init__(label=label, help_text=help_text, **options)

    def to_python(self, value: Any) -> Any:
        return (super().to_python(value) or "").replace("\r\n", "\n")


class Synonyms(Text):
    def __init__(self) -> None:
        super().__init__(_("Synonyms"), _("Other names that people may type, separated by semicolons."))

    def prepare_value(self, value: Any) -> Any:
        return "; ".join(value) if isinstance(value, list) else value

    def to_python(self, value: Any) -> Any:
        return [name.strip() for name in super().to_python(value).split(";") if name.strip()]


class Number(forms.FloatField):
    def __init__(self, label: Any, help_text: Any = "", **options: Any) -> None:
        super().__init__(label=label, help_text=help_text, **options)

    def prepare_value(self, value: Any) -> Any:
        return f"{value:.12g}" if isinstance(value, float) else value


def chooser(label: Any, rows: Rows, help_text: Any = "", empty: Any = "") -> Text:
    """A list to choose a variable from, or a box for its name where a list would be too long."""
    if rows.count() > MOST_CHOICES:
        return Text(label, help_text)
    choices = [(key, styled(name or key.replace("_", " "))) for key, name in rows.values_list("key", "label")]
    return Text(label, help_text, widget=forms.Select(choices=[("", empty), *choices]))


class MergingForm(forms.Form):
    """`initial` is what the draft holds now. Each field also posts what it showed, to tell edits from stale text."""

    def __init__(self, data: QueryDict | None, initial: Values, fields: Values | None = None, prefix: str = "") -> None:
        super().__init__(data.copy() if data is not None else None, initial=initial, prefix=prefix, label_suffix="")
        self.fields.update(fields or {})
        for field in self.fields.values():
            field.show_hidden_initial = True
        self.edits: Values = {}

    def full_clean(self) -> None:
        for name in self.fields if self.is_bound else ():
            if mine := self.data.get(f"mine-{self.add_prefix(name)}"):
                self._show(self.add_prefix(name), QueryDict(mine).getlist("value"))
        super().full_clean()

    def clean(self) -> None:
        for name, value in list(self.cleaned_data.items()):
            field, seen_name = self.fields[name], self.add_initial_prefix(name)
            shown = field.prepare_value(self.initial.get(name))
            current = seen = field.to_python(shown)
            if seen_name in self.data:
                seen = field.to_python(field.hidden_widget().value_from_datadict(self.data, self.files, seen_name))
            if value in (seen, current):
                continue
            if seen == current:
                self.edits[name] = value
            else:
                self._conflict(name, shown, field.prepare_value(value))

    def _conflict(self, name: str, theirs: Any, mine: Any) -> None:
        """The field shows the other editor's text, so that saving again can never replace it unasked."""
        typed = urlencode({"value": self.data.getlist(self.add_prefix(name)), "": ""}, doseq=True)  # type: ignore[attr-defined]
        texts = [str(each) for each in theirs] if isinstance(theirs, list) else ["" if theirs is None else str(theirs)]
        for each in (self.add_prefix(name), self.add_initial_prefix(name)):
            self._show(each, texts)
        context = {
            "name": f"mine-{self.add_prefix(name)}",
            "value": typed,
            "theirs": as_text(theirs),
            "mine": as_text(mine),
        }
        self.add_error(name, render_to_string("workbench/conflict.html", context))

    def _show(self, field: str, texts: list[str]) -> None:
        self.data.setlist(field, texts)  # type: ignore[attr-defined]

    def keep_only(self, names: Iterable[str]) -> None:
        self.fields = {name: self.fields[name] for name in names}


class StateForm(MergingForm):
    name = Text(_("Name"), required=True, max_length=200)
    help = Text(_("Help"))
    advice = Text(_("What to do next"), _("Shown with the result."), rows=3)
    urgent = forms.BooleanField(label=_("Urgent: point it out even when it is not the likeliest"), required=False)
    synonyms = Synonyms()
    low = Number(_("From"), required=False)
    high = Number(_("Below"), required=False)
    normal = forms.BooleanField(label=_("This is seen when there is no disease"), required=False)

    def __init__(self, data: QueryDict | None, variable: Variable, state: State) -> None:
        super().__init__(
            data, state.model_dump() | {"name": as_written(state.name)}, prefix=fingerprint(repr(state.key))
        )
        self.state = state
        if variable.role == "diagnosis":
            self.fields["help"] = Text(_("Description"), rows=3, show_hidden_initial=True)
            self.fields["normal"].label = _("This means healthy")
            self.keep_only(["name", "help", "advice", "synonyms", "urgent", "normal"])
        else:
            self.keep_only(["name", "help", "synonyms", *(["low", "high"] if variable.askable else []), "normal"])

    def clean(self) -> None:
        low, high = self.cleaned_data.get("low"), self.cleaned_data.get("high")
        if low is not None and high is not None and low >= high:
            self.add_error("high", gettext("This must be above the start of the range."))
        super().clean()


class CategoryForm(MergingForm):
    name = Text(_("Name"), _("As it reads after “Most likely:”."), required=True, max_length=200)
    help = Text(_("Description"), rows=3)
    advice = Text(_("What to do next"), _("Shown when the result names the category."), rows=3)
    synonyms = Synonyms()

    def __init__(self, data: QueryDict | None, category: Category) -> None:
        super().__init__(data, category.model_dump() | {"name": as_written(category.name)})


class VariableForm(MergingForm):
    name = Text(_("Name"), _("Short, as a specialist would say it."), required=True, max_length=200)
    question = Text(_("Question"), _("In words that anyone understands."))
    help = Text(_("Help"), _("A line or two on how to look."), rows=2)
    synonyms = Synonyms()
    role = forms.ChoiceField(label=_("It is"), choices=[(k, _(v)) for k, v in ROLES.items() if k != "diagnosis"])
    group = Text(
        _("Group"), _("A group can be one checklist, or be asked last. Say so under Description and settings.")
    )
    cost = Number(_("Effort"), _("1 is ordinary. A question of effort 2 must tell twice as much."), min_value=1e-6)
    price = Number(_("Price"), _("What the test costs, in the unit of the costs of mistakes."), min_value=0)
    unit = Text(_("Unit"), _("For a finding that is a number, such as mm."))
    measured = forms.ChoiceField(
        label=_("People answer by"),
        help_text=_("For a number, you give each diagnosis a range. A number just outside it counts a little against."),
        choices=[("", _("choosing a value")), ("number", _("typing a measurement")), ("count", _("typing a count"))],
        required=False,
    )

    def __init__(self, data: QueryDict | None, variable: Variable, opener: Variable | None, others: Rows) -> None:
        ask_if = variable.ask_if
        initial = {name: getattr(variable, name) for name in self.base_fields}
        initial["name"] = as_written(variable.name)
        initial |= {"opener": ask_if.finding if ask_if else "", "opening": ask_if.values if ask_if else []}
        openers = chooser(_("Ask only after"), others.filter(ASKABLE), empty=_("Ask at any time"))
        fields: dict[str, forms.Field] = {"opener": openers}
        if opener:
            choices = [(state.key, state.name) for state in opener.states]
            label, widget = _("and only if its answer is"), forms.CheckboxSelectMultiple
            fields["opening"] = forms.MultipleChoiceField(label=label, choices=choices, widget=widget, required=False)
        super().__init__(data, initial, fields)
        if not variable.askable:
            self.fields["help"].label, self.fields["help"].help_text = _("Description"), ""
            self.keep_only(["name", "help", "synonyms", *(["role"] if variable.role == "hidden" else [])])


class AboutForm(MergingForm):
    name = Text(_("Name"), required=True, max_length=200)
    description = Text(_("Description"), _("Shown on the home page."), rows=3)
    subject = Text(_("What is examined"), _("One word, such as apple or patient."))
    notice = Text(_("Notice"), _("Shown with every result, such as “Not for clinical use”."), rows=2)
    credit = Text(_("Credit"), _("Whose knowledge this is."), rows=2)
    slip = Number(
        _("Share of mistaken answers"),
        _("The slip: how often people answer at random. At 0.08, one mistake cannot rule the right diagnosis out."),
        min_value=0,
        max_value=0.99,
    )
    identification = forms.BooleanField(
        label=_("An identification key"), help_text=_("Its pages speak of taxa, and not of disease."), required=False
    )
    profiles = forms.BooleanField(
        label=_("Match findings loosely, as profiles"),
        help_text=_("For an ontology such as HPO, where a case names a few of its diagnosis's signs, or related ones."),
        required=False,
    )
    opening = forms.BooleanField(label=_("Begin with “What do you notice?”"), required=False)
    otherwise = Text(
        _("If it is none of these"),
        _("What to do then, such as whom to ask. Shown with every result. Left empty, it advises a second opinion."),
        rows=2,
    )
    least_rise = Number(
        _("What a question must add, in %"),
        _("To the chance of being right. Higher gives shorter interviews. The usual value is 0.1."),
        min_value=0,
        max_value=100,
    )
    overlap = Number(
        _("How far answers repeat one another, in %"),
        _("Each further answer makes the result this much more cautious. Calibrating on solved cases sets it for you."),
        min_value=0,
        max_value=100,
    )
    least_gain = Number(
        _("When to offer the result"),
        _("Higher gives shorter interviews. The usual value is 0.02: the least that a question must tell, in bits."),
        min_value=1e-6,
        max_value=1,
    )
    shares = ("least_rise", "overlap")  # shown in %

    def __init__(self, data: QueryDict | None, settings: Settings) -> None:
        initial = {name: getattr(settings, name) for name in self.base_fields}
        super().__init__(data, initial | {name: round(100 * initial[name], 10) for name in self.shares})

    def clean(self) -> None:
        super().clean()
        self.edits |= {name: round(self.edits[name] / 100, 12) for name in self.shares if name in self.edits}


class BlankForm(forms.Form):
    name = Text(_("Name"), required=True, max_length=200)
    subject = Text(_("What is examined"), _("One word, such as apple or patient."), max_length=60)
    diagnoses = Text(_("Diagnoses"), _("One on each line; at least two."), rows=4, required=True)
    several = forms.BooleanField(label=_("A case can have several of them at once"), required=False)


class CopyForm(forms.Form):
    source = forms.ModelChoiceField(KnowledgeBase.objects.none(), to_field_name="slug", label=_("Copy of"))
    name = Text(_("Name of your copy"), required=True, max_length=200)


class MergeForm(forms.Form):
    source = forms.ModelChoiceField(KnowledgeBase.objects.none(), to_field_name="slug", label=_("Merge with"))
    weight = forms.IntegerField(label=_("Weight of this base, in %"), initial=50, min_value=0, max_value=100)
    name = Text(_("Name of the new draft"), required=True, max_length=200)
