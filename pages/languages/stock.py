"""Django's own words that its catalogues lack in a language that we ship. Naming them here puts them into ours."""

from django.utils.translation import ngettext_lazy

LACKING = [
    ngettext_lazy(
        "This password is too short. It must contain at least %d character.",
        "This password is too short. It must contain at least %d characters.",
    ),
]
