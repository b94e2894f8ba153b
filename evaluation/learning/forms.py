"""The forms of the learning pages. Each `options()` is what its job takes."""

from dataclasses import asdict
from typing import Any

from django import forms
from django.utils.translation import gettext_lazy as _

from diagnose.models import Session
from engine import InputError
from engine.learning import Recipe
from engine.messages import stored
from evaluation.learning.plans import ColumnPlan, overruled
from evaluation.pages import truth_field
from knowledge.case_options import MISSING, missing_field
from knowledge.drafts import check_slug
from knowledge.models import KnowledgeBase
from knowledge.previews import TableField

MAX_GATES_OFFERED = 200

# The options of learning as people read them. The commands offer the same keys.
METHODS = {
    "shrink": _("Smooth thin rows from the rest of their table (recommended)"),
    "threshold": _("Plain counts, with noisy-OR rows where records are too few (HEPAR II)"),
    "noisy": _("Noisy-OR throughout"),
    "counts": _("Plain counts, plus one"),
}
MISSING_OR_AUTO = {"auto": _("Whichever of these diagnoses better"), **MISSING}
SOURCES = {"data": _("The cases"), "expert": _("The current tables")}
POOLINGS = {"average": _("The records of all of them"), "maximum": _("The records of the strongest")}
OBSERVER_METHODS = {
    "em": _("The confirmed diagnosis alone (recommended)"),
    "paired": _("An expert's answers on the same case"),
}
USES = {"values": _("Named values"), "ranges": _("Number ranges"), "out": _("Leave out")}


def _choice(label: Any, options: dict[str, Any], help_text: Any = "", *, required: bool = True) -> forms.ChoiceField:
    first = next(iter(options))
    return forms.ChoiceField(
        label=label, choices=options, initial=first, widget=forms.RadioSelect, help_text=help_text, required=required
    )


def _file(label: Any, help_text: Any, *, required: bool) -> forms.FileField:
    return TableField(label=label, help_text=help_text, required=required)


class NewBaseForm(forms.Form):
    folded = ()  # on each page's form, the fields that few people need

    file = _file(_("Table of cases"), _("CSV, Excel, OpenDocument, ARFF or a Netica case file."), required=True)
    missing = _choice(_("An empty cell means"), MISSING_OR_AUTO)


class DiagnosisForm(forms.Form):
    diagnosis = forms.ChoiceField(label=_("The column that holds the diagnosis"))

    def __init__(self, survey: dict[str, Any], **given: Any) -> None:
        super().__init__(**given, initial={"diagnosis": survey["diagnosis"]})
        self.fields["diagnosis"].choices = [(name, name) for name in survey["headings"]]  # type: ignore[attr-defined]


class ColumnsForm(forms.Form):
    name = forms.CharField(label=_("Name"), max_length=200)
    slug = forms.CharField(label=_("Short name for its address"), help_text=_("Letters, digits and hyphens."))
    surveyed = forms.CharField(widget=forms.HiddenInput)

    def __init__(self, survey: dict[str, Any], initial: dict[str, str], **given: Any) -> None:
        super().__init__(**given, initial={**initial, "surveyed": survey["diagnosis"]})
        self.survey, self.columns = survey, survey.get("columns", [])
        for number, column in enumerate(self.columns):
            plan = column["plan"]
            offered = {"values": not plan["constant"], "ranges": plan["numeric"], "out": True}
            uses = {use: label for use, label in USES.items() if offered[use]}
            picker = forms.Select({"aria-label": _("How to use %s") % plan["name"]})
            self.fields[f"use{number}"] = forms.ChoiceField(choices=uses, initial=plan["use"], widget=picker)
            if plan["numeric"]:
                hints = {"aria-label": _("Cut at, for %s") % plan["name"], "placeholder": _("as the cases suggest")}
                box = forms.TextInput(hints)
                self.fields[f"cuts{number}"] = forms.CharField(required=False, initial=column["cuts"], widget=box)

    def rows(self) -> list[dict[str, Any]]:
        return [
            {**column, "use": self[f"use{n}"], "box": self[f"cuts{n}"] if column["plan"]["numeric"] else None}
            for n, column in enumerate(self.columns)
        ]

    def clean_slug(self) -> str:
        slug: str = self.cleaned_data["slug"]
        try:
            check_slug(slug)
        except InputError as error:
            raise forms.ValidationError(str(error)) from None
        if KnowledgeBase.objects.filter(slug__iexact=slug).exists():
            raise forms.ValidationError(_("This is taken. Choose another."))
        return slug

    def clean(self) -> None:
        if self.cleaned_data.get("surveyed") != self.survey["diagnosis"]:
            raise forms.ValidationError(_("The column of diagnoses was changed in another window. Reload this page."))
        self.chosen = []
        for number, column in enumerate(self.columns):
            plan, typed = ColumnPlan(**column["plan"]), self.cleaned_data.get(f"cuts{number}", "")
            # Cuts that are left as proposed are proposed again in each fold, to keep the held-out test honest.
            cuts = {plan.name: typed} if typed != column["cuts"] else {}
            try:
                self.chosen += overruled([plan], {plan.name: self.cleaned_data.get(f"use{number}", plan.use)}, cuts)
            except InputError as error:
                self.add_error(f"cuts{number}", str(error))

    def options(self) -> dict[str, Any]:
        return {
            "name": self.cleaned_data["name"],
            "slug": self.cleaned_data["slug"],
            "diagnosis": self.survey["diagnosis"],
            "chosen": stored([asdict(plan) for plan in self.chosen]),
            "normal": self.survey["blank_is_normal"],
        }


class CasesForm(forms.Form):
    file = _file(_("A file of cases"), _("A row for each case, and a column for each finding."), required=False)
    truth = truth_field(_("The file's column of diagnoses"), longest=None)

    def __init__(self, base: KnowledgeBase, confirmed: int, **given: Any) -> None:
        super().__init__(**given)
        self.fields["file"].required = not confirmed
        if confirmed:
            self.fields["file"].label = _("A file of cases, in place of the confirmed ones")

    def options(self) -> dict[str, Any]:
        return {name: value for name, value in self.cleaned_data.items() if name not in ("file", "truth")}


class CalibrationForm(CasesForm):
    folded = ("truth",)


class ExpertForm(CasesForm):
    folded = ("truth", "missing")

    worth = forms.FloatField(
        label=_("Count each of your rows as this many cases"),
        required=False,
        min_value=0.01,
        max_value=10**6,
        help_text=_(
            "Left empty, a row counts as 10 cases, plus those that it has already learned from. "
            "At 10, ten cases of a diagnosis move its row halfway from your numbers to theirs."
        ),
    )
    keep_priors = forms.BooleanField(label=_("Keep my figures for how common each diagnosis is"), required=False)
    missing = missing_field()

    def options(self) -> dict[str, Any]:
        return {**super().options(), "method": "expert"}


class TablesForm(CasesForm):
    folded = ("truth", "threshold", "source", "pooling", "gates")

    method = _choice(_("Method"), METHODS)
    missing = missing_field()
    threshold = forms.FloatField(
        label=_("Use a noisy-OR row below this percentage of all records"),
        initial=round(Recipe.threshold * 100),
        min_value=0,
        max_value=100,
    )
    source = _choice(_("Take the noisy-OR strengths from"), SOURCES)
    pooling = _choice(
        _("If each case has one disorder, a row for several takes"),
        {"": _("Whatever suits the cases"), **POOLINGS},
        required=False,
    )

    def __init__(self, base: KnowledgeBase, confirmed: int, **given: Any) -> None:
        super().__init__(base, confirmed, **given)
        rows = base.variables.filter(details__parents__1__isnull=False).values_list("key", "label")
        gates = [(key, label or key) for key, label in rows[: MAX_GATES_OFFERED + 1]]
        if 0 < len(gates) <= MAX_GATES_OFFERED:
            self.fields["gates"] = forms.MultipleChoiceField(
                label=_("Variables whose causes act independently, as in a noisy-OR"),
                help_text=_("Tick none to take them all."),
                choices=gates,
                required=False,
                widget=forms.CheckboxSelectMultiple,
            )

    def options(self) -> dict[str, Any]:
        options = super().options()
        return {**options, "threshold": options["threshold"] / 100, "gates": options.get("gates") or None}


class ObserversForm(CasesForm):
    folded = ("truth", "keep", "count")

    method = _choice(_("Judge the answers against"), OBSERVER_METHODS)
    group = _choice(
        _("Count users who gave no level as"),
        dict(Session.Group.choices),
        _("In a file, a “group” column gives the level, and rows with the same “id” are the same case."),
    )
    keep = _choice(
        _("Ask these users about"),
        {"all": _("Every finding, trusting each as far as it deserves"), "best": _("Only the most reliable findings")},
    )
    count = forms.IntegerField(
        label=_("How many of the most reliable"),
        required=False,
        min_value=1,
        help_text=_("Leave it empty for the number that diagnoses best."),
    )

    def options(self) -> dict[str, Any]:
        options = super().options()
        count = options.pop("count")
        return {**options, "keep": (count or "best") if options["keep"] == "best" else None}
