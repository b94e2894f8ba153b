"""What a new installation is given: the examples and an administrator."""

import secrets
from collections.abc import Callable

from django.contrib.auth.models import User
from django.db import IntegrityError, transaction

from evaluation.studies import example as study
from knowledge.examples import APPLE_EXAMPLE
from knowledge.examples.installing import Standing, install, standings
from telltale.examples.catalogue import EXAMPLES

ADMINISTRATOR = "admin"


def is_due() -> bool:
    """The administrator is made last, so a first start that was interrupted is taken up again."""
    return not User.objects.filter(is_superuser=True).exists()


def load_examples(report: Callable[[str], None]) -> None:
    for example in EXAMPLES.values():
        report(f"Loading the examples: {example.title}")
        install(example)
    if standings(APPLE_EXAMPLE) == [Standing.CURRENT]:
        study.load()  # in case an earlier start was cut short in the middle of it


def make_administrator() -> str | None:
    """The password, or None if another server on the same database got there first."""
    password = secrets.token_urlsafe(12)
    try:
        with transaction.atomic():
            User.objects.create_superuser(ADMINISTRATOR, password=password)
    except IntegrityError:
        return None
    return password
