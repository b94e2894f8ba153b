from argparse import ArgumentParser
from typing import Any

from django.contrib.auth.models import User

from diagnose.models import Case, tidy_code
from engine import InputError
from jobs.outages import StorageAway
from jobs.removals import finish_removals
from knowledge.commands import TelltaleCommand, published_base
from knowledge.models import KnowledgeBase
from surveillance.retention import delete_records
from telltale.forgetting import Forgotten, forget_cases, forget_older_than

MOST_DAYS = 36_500


class Command(TelltaleCommand):
    help = "Delete cases (with their sessions and photos) and surveillance records, on request or by age."

    def add_arguments(self, parser: ArgumentParser) -> None:
        which = parser.add_mutually_exclusive_group(required=True)
        which.add_argument("--case", metavar="CODE", help="one case, by its short code")
        which.add_argument("--user", metavar="NAME", help="every case of this user")
        which.add_argument("--record", metavar="ID", action="append", help="a record; needs --base and --source")
        which.add_argument("--older-than", metavar="DAYS", type=int, help="all cases and records this old")
        parser.add_argument("--base", metavar="SLUG", help="only in this knowledge base")
        parser.add_argument("--source", metavar="NAME", help="the source that sent the record")

    def handle(self, *args: Any, **options: Any) -> None:
        base = published_base(options.pop("base")) if options["base"] else options.pop("base")
        forgotten = self.forget(base, **options)
        if options["older_than"] is None and not any(forgotten):
            raise InputError("Nothing matches, so nothing was deleted. Check the code, name or id.")
        self.stdout.write(f"Deleted cases: {forgotten.cases:,}. Deleted records: {forgotten.records:,}.")
        try:
            finish_removals()
        except StorageAway as away:
            self.stderr.write(f"Some files are not deleted yet. {away} The worker will then delete them.")

    def forget(self, base: KnowledgeBase | None, **options: Any) -> Forgotten:
        if bool(options["record"]) != bool(options["source"]) or (options["record"] and not base):
            raise InputError("--record and --source go together, with --base: an id is unique only in its source.")
        if options["record"]:
            return Forgotten(records=delete_records(base, options["source"], options["record"]))
        if options["older_than"] is not None:
            if not 0 <= options["older_than"] <= MOST_DAYS:
                raise InputError(f"--older-than takes a number of days from 0 to {MOST_DAYS}.")
            return forget_older_than(options["older_than"], base)
        cases = Case.objects.filter(base=base) if base else Case.objects.all()
        if options["case"] is not None:
            return forget_cases(cases.filter(code=tidy_code(options["case"])))
        return forget_cases(cases.filter(owner__in=User.objects.filter(username=options["user"])))
