from typing import Any

from django import forms
from django.utils.translation import gettext_lazy as _

from diagnose.cases.keeping import MAX_NOTES, MAX_TITLE
from diagnose.models import Case


class PhotosInput(forms.FileInput):
    allow_multiple_selected = True


class CaseForm(forms.Form):
    """All that a case's page takes. The view reads the photos, so that it can name each bad one."""

    title = forms.CharField(label=_("Title"), max_length=MAX_TITLE, required=False, show_hidden_initial=True)
    notes = forms.CharField(
        label=_("Notes"),
        max_length=MAX_NOTES,
        required=False,
        show_hidden_initial=True,
        widget=forms.Textarea({"rows": 5}),
        help_text=_("The base's editors and evaluators can see notes and photos if they have this case's code."),
    )
    diagnosis = forms.CharField(
        label=_("Confirmed diagnosis"),
        max_length=500,
        required=False,
        widget=forms.TextInput({"list": "diagnoses", "autocomplete": "off"}),
        help_text=_("It need not be one that the knowledge base has."),
    )
    note = forms.CharField(label=_("How it was confirmed, or why it changed"), max_length=MAX_TITLE, required=False)
    photos = forms.Field(
        label=_("Choose photos"),
        required=False,
        widget=PhotosInput({"accept": "image/*,.heic"}),
        help_text=_("Where and when they were taken is removed."),
    )
    caption = forms.CharField(label=_("Caption"), max_length=MAX_TITLE, required=False)

    def __init__(self, case: Case, data: Any, *, several: bool) -> None:
        super().__init__(data, initial={"title": case.title, "notes": case.notes})
        if several:
            self.fields["diagnosis"].help_text = _(
                "Put a semicolon between several, or write “none”. The knowledge base need not have them all."
            )

    def changed_notes(self) -> dict[str, str]:
        """What was not changed on this page is not saved, since another tab may have changed it."""
        return {
            name: self.cleaned_data[name]
            for name in ("title", "notes")
            if name in self.data and self.data[name] != self.data.get(f"initial-{name}")
        }

    def mark_saved(self) -> None:
        """For when the page is shown again, because another part of it was refused."""
        sent = {name: self.data[name] for name in self.data}
        self.data = sent | {f"initial-{name}": sent[name] for name in self.changed_notes()}


class KeyForm(forms.Form):
    name = forms.CharField(label=_("What the key is for"), max_length=100)
