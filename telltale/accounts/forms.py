from typing import Any, cast

from django import forms
from django.contrib.auth.forms import UsernameField
from django.contrib.auth.models import User
from django.utils.translation import gettext_lazy as _

from knowledge import access
from knowledge.models import KnowledgeBase
from pages.languages import name_of
from pages.languages.catalogues import shipped


def _language_field() -> forms.ChoiceField:
    def choices() -> list[tuple[str, Any]]:
        return [("", _("English mail, and pages as their browser asks")), *((tag, name_of(tag)) for tag in shipped())]

    return forms.ChoiceField(label=_("Their language"), choices=choices, required=False)


class ResetForm(forms.Form):
    name = UsernameField(label=_("User name"), max_length=150)
    language = _language_field()


class InvitationForm(forms.Form):
    """An editor invites to her own bases, and makes no experts."""

    name = UsernameField(
        label=_("User name"),
        max_length=150,
        validators=[User.username_validator],
        help_text=_("To correct an unused invitation, make it again. The first link then stops working."),
    )
    email = forms.EmailField(
        label=_("E-mail address"), max_length=254, required=False, help_text=_("Optional. Alerts are sent to it.")
    )
    language = _language_field()
    expert = forms.BooleanField(label=_("May build new knowledge bases"), required=False)
    base = forms.ModelChoiceField(KnowledgeBase.objects.none(), label=_("Knowledge base"), required=False)
    roles = forms.MultipleChoiceField(
        label=_("Roles in that knowledge base"),
        required=False,
        widget=forms.CheckboxSelectMultiple,
        choices=[
            ("editors", _("Editor: changes and publishes the knowledge")),
            ("evaluators", _("Evaluator: reads the logs and runs studies")),
            ("officials", _("Official: watches for outbreaks")),
        ],
    )

    def __init__(self, by: User, *arguments: Any, **named: Any) -> None:
        super().__init__(*arguments, **named)
        cast(forms.ModelChoiceField, self.fields["base"]).queryset = access.bases_for(by, access.EDIT)
        if not by.is_superuser:
            del self.fields["expert"]
            self.fields["roles"].required = True

    def clean(self) -> dict[str, Any]:
        if self.cleaned_data.get("roles") and not self.cleaned_data.get("base") and "base" not in self.errors:
            self.add_error("base", _("Choose the knowledge base that these roles are for."))
        return self.cleaned_data
