"""Whatever removes or replaces work first says what will go."""

from collections.abc import Iterable

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render

from pages.stamps import TOKEN

CONFIRMED = "confirmed"


def ask_first(
    request: HttpRequest, question: str, *, goes: Iterable[str], button: str, back: str, stays: str = ""
) -> HttpResponse | None:
    """The page that asks, or None once it has been answered. Its button posts the same fields again, but no files."""
    if CONFIRMED in request.POST:
        return None
    fields = [(name, value) for name, values in request.POST.lists() if name != TOKEN for value in values]
    context = {"question": question, "goes": list(goes), "stays": stays, "button": button, "back": back}
    return render(request, "removing.html", context | {"fields": fields})
