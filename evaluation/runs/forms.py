from typing import Any

from django import forms
from django.utils.text import capfirst
from django.utils.translation import gettext_lazy as _

from evaluation.pages import truth_field
from evaluation.runs.options import ANALYSIS_NAMES, METHOD_NAMES, Options, Source
from knowledge.case_options import missing_field
from knowledge.models import KnowledgeBase
from knowledge.previews import TableField
from knowledge.versions import compiled

MOST_BYTES = 100 * 2**20
MOST_SAMPLED = 20_000
MOST_ENTRANTS = 12

SOURCES = {"file": _("A case file"), "sessions": _("Confirmed sessions"), "sampled": _("Sampled from the base")}
SLIP_HELP = _("The chance of a mistaken answer that the model allows for. Empty means the version's own.")


class CaseSourceForm(forms.Form):
    title = forms.CharField(label=_("Title"), max_length=200)
    source = forms.ChoiceField(label=_("Cases"), choices=SOURCES.items(), widget=forms.RadioSelect, initial="file")
    file = TableField(
        label=_("Case file"), required=False, help_text=_("A CSV file or a workbook, with a column for each finding.")
    )
    truth = truth_field(_("Column of true diagnoses"))
    blanks = missing_field()
    count = forms.IntegerField(
        label=_("Cases to sample"), min_value=1, max_value=MOST_SAMPLED, initial=500, required=False
    )
    missing = forms.IntegerField(
        label=_("Unanswered findings, %"), min_value=0, max_value=99, initial=30, required=False
    )
    slip = forms.FloatField(label=_("Slip"), min_value=0, max_value=0.99, required=False, help_text=SLIP_HELP)

    def clean(self) -> None:
        needed = {"file": ["file"], "sampled": ["count"]}.get(self.cleaned_data.get("source", ""), [])
        for name in needed:
            if not self.cleaned_data.get(name) and name not in self.errors:
                self.add_error(name, _("This is needed for the cases that you chose."))
        if (file := self.cleaned_data.get("file")) and file.size > MOST_BYTES:
            self.add_error("file", _("The file is over %d MB. Use part of it.") % (MOST_BYTES // 2**20))

    def chosen_source(self) -> Source:
        chosen = self.cleaned_data
        if chosen["source"] == "file":
            return Source(kind="file", file_name=chosen["file"].name, truth=chosen["truth"], blanks=chosen["blanks"])
        if chosen["source"] == "sampled":
            return Source(kind="sampled", count=chosen["count"], missing=(chosen["missing"] or 0) / 100)
        return Source(kind="sessions")


class RunForm(CaseSourceForm):
    versions = forms.TypedMultipleChoiceField(label=_("Versions"), coerce=int, widget=forms.CheckboxSelectMultiple)
    methods = forms.MultipleChoiceField(
        label=_("Methods"), choices=METHOD_NAMES.items(), initial=["bayes"], widget=forms.CheckboxSelectMultiple
    )
    analyses = forms.MultipleChoiceField(
        label=_("Also, for the newest version that you ticked"),
        choices=ANALYSIS_NAMES.items(),
        required=False,
        widget=forms.CheckboxSelectMultiple,
    )
    folds = forms.TypedChoiceField(
        label=_("Cross-validation"),
        coerce=int,
        choices=[(5, _("5-fold")), (10, _("10-fold")), (0, _("Leave-one-out"))],
        initial=10,
    )
    unanswered = forms.ChoiceField(
        label=_("Learning reads what is still unanswered as"),
        choices=[("unknown", _("Unknown")), ("normal", _("Normal or absent"))],
    )
    questions = forms.IntegerField(label=_("Questions in an interview"), min_value=1, max_value=60, initial=15)
    careless = forms.IntegerField(label=_("A careless user's wrong answers, %"), min_value=0, max_value=100, initial=20)
    seed = forms.IntegerField(label=_("Random seed"), min_value=0, max_value=2**31, initial=1)

    def __init__(self, base: KnowledgeBase, **given: Any) -> None:
        super().__init__(**given)
        self.published = {version.number: version for version in base.versions.exclude(number=None)}
        choices = [
            (number, capfirst(f"{version} · {version.remark[:60]}".removesuffix(" · ")))
            for number, version in self.published.items()
        ]
        self.fields["versions"].choices = choices  # type: ignore[attr-defined]
        self.initial["versions"] = list(self.published)[:1]

    def clean(self) -> None:
        super().clean()
        versions, methods = self.cleaned_data.get("versions", []), self.cleaned_data.get("methods", [])
        if len(versions) * len(methods) > MOST_ENTRANTS:
            self.add_error("versions", _("Versions times methods may be %d at most. Tick fewer.") % MOST_ENTRANTS)
        elif set(methods) - {"bayes"} and any(compiled(self.published[number]).several for number in versions):
            problem = _("With several causes at once, only the Bayesian network applies. Untick the rest.")
            self.add_error("methods", problem)

    def options(self) -> Options:
        chosen = self.cleaned_data
        return Options(
            source=self.chosen_source(),
            versions=sorted(set(chosen["versions"]), reverse=True),
            methods=[method for method in METHOD_NAMES if method in chosen["methods"]],
            careless=chosen["careless"] / 100,
            **{name: chosen[name] for name in ("slip", "analyses", "folds", "unanswered", "questions", "seed")},
        )
