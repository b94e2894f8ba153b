from collections.abc import Sequence
from string import ascii_uppercase
from typing import Any

from django import forms
from django.utils.translation import gettext_lazy as _

from evaluation.comparison.rating import MOST_CASES, MOST_DIAGNOSES
from evaluation.pages import version_field
from evaluation.runs.forms import CaseSourceForm
from knowledge.core.diagnoses import Diagnosis
from knowledge.models import KnowledgeBase, Version
from knowledge.versions import compiled
from pages.languages.numbers import SmallNumberField


class ComparisonForm(CaseSourceForm):
    size = forms.IntegerField(label=_("Cases to rate"), min_value=1, max_value=MOST_CASES, initial=26)
    repeats = forms.BooleanField(label=_("Allow several cases with the same diagnosis"), required=False)

    def __init__(self, base: KnowledgeBase, **given: Any) -> None:
        super().__init__(**given)
        self.fields["version"] = version_field(base)

    def clean_version(self) -> Version:
        base = compiled(self.cleaned_data["version"])
        if base.several:
            problem = _("These methods assume one diagnosis at a time, and this base has several causes. Use a run.")
            raise forms.ValidationError(problem)
        if len(base.diagnoses) > MOST_DIAGNOSES:
            problem = _("An expert cannot weigh over %d diagnoses for each case. Use a run.")
            raise forms.ValidationError(problem % MOST_DIAGNOSES)
        return self.cleaned_data["version"]


class DistributionForm(forms.Form):
    """A weight for each diagnosis. They need not add up to 100."""

    def __init__(self, diagnoses: Sequence[Diagnosis], earlier: Sequence[float] | None, **given: Any) -> None:
        super().__init__(**given)
        for place, diagnosis in enumerate(diagnoses):
            initial = float(f"{100 * earlier[place]:.6g}") if earlier and earlier[place] else None
            self.fields[f"d{place}"] = SmallNumberField(
                label=diagnosis.name, min_value=0, max_value=100, required=False, initial=initial
            )

    def clean(self) -> None:
        if not self.errors and not any(self.cleaned_data.values()):
            raise forms.ValidationError(_("Give at least one diagnosis a probability above zero."))

    def value(self) -> list[float]:
        weights = [self.cleaned_data[name] or 0.0 for name in self.fields]
        return [weight / sum(weights) for weight in weights]


class RatingForm(forms.Form):
    """Its fields are named by letter, so that the page's source does not name the methods either."""

    def __init__(self, methods: Sequence[str], **given: Any) -> None:
        super().__init__(**given)
        self.methods = dict(zip(ascii_uppercase, methods, strict=False))
        for letter in self.methods:
            self.fields[letter] = SmallNumberField(label=_("Distribution %s") % letter, min_value=0, max_value=10)

    def value(self) -> dict[str, float]:
        return {method: self.cleaned_data[letter] for letter, method in self.methods.items()}


class SetAsideForm(forms.Form):
    reason = forms.CharField(label=_("Why can it not be judged?"), max_length=300)
