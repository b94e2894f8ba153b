"""Every example, and the one way of taking them up that the command and the page share."""

from collections.abc import Collection
from dataclasses import replace

from django.contrib.auth.models import User

from engine.messages import message as _
from evaluation.learning import example as soybean
from evaluation.studies import example as study
from knowledge.examples import APPLE_EXAMPLE, LIVER_EXAMPLE
from knowledge.examples.installing import Example, Standing, install, standings, update
from surveillance import example as clinic

_APPLE_WITH_STUDY = replace(APPLE_EXAMPLE, furnish=lambda base: study.load())
EXAMPLES = {each.slug: each for each in (_APPLE_WITH_STUDY, LIVER_EXAMPLE, soybean.EXAMPLE, clinic.EXAMPLE)}


def overview() -> list[tuple[Example, Standing]]:
    return list(zip(EXAMPLES.values(), standings(*EXAMPLES.values()), strict=True))


def having(wanted: Collection[Standing]) -> list[Example]:
    return [example for example, standing in overview() if standing in wanted]


def worded(standing: Standing) -> str:
    return {
        Standing.NEW: _("Not installed."),
        Standing.DELETED: _("Deleted here, so it is installed again only if you ask for it."),
        Standing.TAKEN: _("Another knowledge base has its slug, and is left alone."),
        Standing.EDITED: _("Edited here, so it is left alone."),
        Standing.OUTDATED: _("A newer edition is ready."),
        Standing.CURRENT: _("Up to date."),
    }[standing]


def take_up(example: Example, user: User | None = None, *, again: bool = False) -> str:
    """Install or update an example where that loses nothing, and say what came of it. It is safe to repeat."""
    if install(example, again=again):
        return _("Installed.")
    return _("Updated.") if update(example, user) else worded(standings(example)[0])
