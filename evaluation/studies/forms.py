from collections.abc import Iterable, Mapping
from typing import Any

from django import forms
from django.core.files.uploadedfile import UploadedFile
from django.utils.html import escape
from django.utils.translation import gettext_lazy as _

from diagnose.models import Session, tidy_code
from diagnose.wording import span_in, stated, value_name
from engine import InputError
from evaluation.models import Participant, Study
from evaluation.pages import truth_field, version_field
from evaluation.studies.conduct import MOST_PARTICIPANTS
from knowledge.core.document import Variable
from knowledge.core.italics import styled
from knowledge.core.measurements import offered
from knowledge.core.names import Names
from knowledge.models import KnowledgeBase
from knowledge.previews import TableField, WaitingInput
from pages.languages.numbers import as_in_english


class StudyForm(forms.ModelForm):
    class Meta:
        model = Study
        fields = ["title", "version", "instructions", "withhold_results"]
        labels = {"withhold_results": _("Withhold the results from participants, so that they cannot learn from them")}
        help_texts = {"instructions": _("Participants read this before they start.")}
        widgets = {"instructions": forms.Textarea({"rows": 3})}

    def __init__(self, base: KnowledgeBase, **given: Any) -> None:
        super().__init__(instance=Study(base=base), **given)
        self.fields["version"] = version_field(base)
        self.fields["version"].help_text = _("The study keeps to this version, whatever is published later.")


class Photos(forms.FileField):
    class widget(WaitingInput):
        allow_multiple_selected = True

    def clean(self, data: Any, initial: Any = None) -> list[UploadedFile]:
        return [super(Photos, self).clean(file) for file in data or []]


class SpecimensForm(forms.Form):
    table = TableField(
        label=_("Table of specimens"),
        help_text=_("CSV or a workbook: id, the truth, and perhaps photos (a.jpg|b.jpg) and the expert's findings."),
    )
    truth = truth_field(_("Column of lab truth"))
    photos = Photos(
        label=_("Photos"),
        required=False,
        help_text=_("Without a photos column, a file goes to the id that its name starts with: A7.jpg, A7-cut.jpg."),
    )


class SpecimenForm(forms.Form):
    name = forms.CharField(label=_("Name or lab number"), max_length=200)
    diagnosis = forms.CharField(label=_("Lab truth"), max_length=500, widget=forms.TextInput({"list": "diagnoses"}))
    pictures = Photos(label=_("Its photos"), required=False)


class ParticipantsForm(forms.Form):
    count = forms.IntegerField(label=_("Participants"), min_value=1, max_value=MOST_PARTICIPANTS)
    share = forms.IntegerField(label=_("Specimens for each"), min_value=1)
    group = forms.ChoiceField(label=_("Their experience"), choices=Session.Group.choices)


class JoinForm(forms.Form):
    code = forms.CharField(
        label=_("Your code"),
        max_length=30,
        widget=forms.TextInput({"autocomplete": "off", "autocapitalize": "characters"}),
    )

    def clean_code(self) -> Participant:
        if participant := Participant.objects.filter(code=tidy_code(self.cleaned_data["code"])).first():
            return participant
        raise forms.ValidationError(_("No study has this code. Check it against the one that you were given."))


class MeasurementField(forms.CharField):
    """A number or one of the finding's words. Only its bin is stored, so that is what comes back to be changed."""

    def __init__(self, finding: Variable, earlier: list[str], **options: Any) -> None:
        self.finding, self.earlier = finding, earlier
        hint = escape(" · ".join([span_in(finding), *map(value_name, offered(finding))]))
        super().__init__(initial=stated(finding, earlier) if earlier else "", help_text=hint, required=False, **options)

    def clean(self, value: Any) -> list[str]:
        if (typed := super().clean(value)) == self.initial:
            return self.earlier
        try:
            return list(Names({}, ()).values(self.finding, as_in_english(typed)))
        except InputError as error:
            raise forms.ValidationError(str(error)) from None


class ReferenceForm(forms.Form):
    def __init__(self, findings: Iterable[Variable], earlier: Mapping[str, list[str]], **given: Any) -> None:
        super().__init__(**given)
        self.findings = {f"f{place}": finding for place, finding in enumerate(findings)}
        for name, finding in self.findings.items():
            label, initial = styled(finding.question) or finding.name, earlier.get(finding.key, [])
            if finding.measured:
                self.fields[name] = MeasurementField(finding, initial, label=label)
            else:
                choices = [(state.key, value_name(state)) for state in finding.states]
                self.fields[name] = forms.MultipleChoiceField(
                    label=label, choices=choices, initial=initial, required=False, widget=forms.CheckboxSelectMultiple
                )

    def answers(self) -> dict[str, list[str]]:
        return {finding.key: list(dict.fromkeys(self.cleaned_data[name])) for name, finding in self.findings.items()}
