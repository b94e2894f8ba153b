from typing import Any

from django import forms
from django.utils.translation import gettext_lazy as _

from asking.addresses import is_mailable
from asking.limits import MAX_TEXT
from asking.models import Desk
from diagnose.confirming import diagnosis_key
from diagnose.models import Case
from engine import InputError

MAX_NAME = 200


class AddressForm(forms.Form):
    address = forms.CharField(label=_("Your e-mail address"), widget=forms.EmailInput({"autocomplete": "email"}))

    def clean_address(self) -> str:
        if not is_mailable(self.cleaned_data["address"]):
            raise forms.ValidationError(_("No mail can reach this address. Write it like name@example.org."))
        return self.cleaned_data["address"]


class DeskForm(forms.Form):
    is_open = forms.BooleanField(label=_("Someone answers: show “Ask an expert” with every result"), required=False)
    who = forms.CharField(
        label=_("Who answers"),
        max_length=MAX_NAME,
        required=False,
        help_text=_(
            "Visitors see this, and never an editor's user name or address. A service is better than a person."
        ),
    )
    delay = forms.ChoiceField(label=_("How soon"), choices=Desk.Delay.choices)

    def clean(self) -> dict[str, Any]:
        if self.cleaned_data.get("is_open") and self.cleaned_data.get("who") == "":
            self.add_error("who", _("Say who answers, so that visitors know who will see their photos."))
        return self.cleaned_data


class Prose(forms.CharField):
    def to_python(self, value: Any) -> str:
        """A browser counts a line break as one character, and sends two."""
        return str(super().to_python(value)).replace("\r\n", "\n")


class AnswerForm(forms.Form):
    shown = forms.CharField(widget=forms.HiddenInput, required=False)  # answering.standing
    text = Prose(
        label=_("Your reply"), max_length=MAX_TEXT, required=False, widget=forms.Textarea({"rows": 6, "dir": "auto"})
    )
    diagnosis = forms.CharField(
        label=_("Confirm the diagnosis"),
        max_length=500,
        required=False,
        widget=forms.TextInput({"list": "diagnoses", "autocomplete": "off"}),
        help_text=_("Only if you are sure: evaluation and learning take it as the truth."),
    )
    lacking = forms.CharField(
        label=_("Or name one that the base lacks"),
        max_length=MAX_NAME,
        required=False,
        widget=forms.TextInput({"list": "lacking", "autocomplete": "off"}),
        help_text=_("These are counted by name, so that you see what to add."),
    )

    def __init__(self, case: Case, data: Any, **options: Any) -> None:
        super().__init__(data, **options)
        self.case, self.label = case, ""

    def clean(self) -> dict[str, Any]:
        known, lacking = self.cleaned_data.get("diagnosis"), self.cleaned_data.get("lacking")
        if written := "; ".join(filter(None, [known, lacking and f"other: {lacking}"])):
            try:
                self.label = diagnosis_key(self.case, written)
            except InputError as error:
                self.add_error("diagnosis" if known else "lacking", str(error))
        if self.cleaned_data.get("text") == "":
            if "again" in self.data:
                self.add_error("text", _("Say what to look at, or what to photograph."))
            elif not written:
                self.add_error("text", _("Write a reply, or confirm a diagnosis."))
        return self.cleaned_data
