"""What the learning commands share."""

from argparse import ArgumentParser
from collections import defaultdict
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from engine import InputError
from engine.messages import message as _
from evaluation.learning import sources
from evaluation.learning.drafting import propose
from evaluation.learning.outcomes import LearningRun, Proposed
from evaluation.learning.proposals import changed
from knowledge.commands import TelltaleCommand
from knowledge.core.caseset import CaseSet
from knowledge.drafts import check_slug, create_base, has_unpublished_edits
from knowledge.models import KnowledgeBase
from knowledge.publishing import publish_document
from knowledge.versions import compiled
from knowledge.workbench.library import share_pictures

NOTE = "Learned from cases"


class LearningCommand(TelltaleCommand):
    """Subclasses give `outcome`, and may set `origin` to the base that they started from."""

    origin: KnowledgeBase | None = None
    _stage = ""

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("cases", nargs="?", type=Path, metavar="CASES", help="a table with a row for each case")
        parser.add_argument("--slug", required=True, help="the knowledge base to make, or to give a new version")
        parser.add_argument("--confirmed", action="store_true", help="use the base's confirmed cases, not a file")
        parser.add_argument("--truth", default="", metavar="COLUMN", help="the diagnoses, if the base exists")
        parser.add_argument("--compare", action="store_true", help="also test on held-out cases")
        ending = parser.add_mutually_exclusive_group()
        ending.add_argument("--public", action="store_true", help="let anyone use it")
        ending.add_argument("--draft", action="store_true", help="leave the result as a draft, unpublished")

    def outcome(self, options: dict[str, Any], run: LearningRun) -> Proposed:
        raise NotImplementedError

    def handle(self, *args: Any, **options: Any) -> None:
        if bool(options["cases"]) == options["confirmed"]:
            raise InputError(_("Give either a file of cases or --confirmed."))
        slug = options["slug"]
        check_slug(slug)
        existing = KnowledgeBase.objects.filter(slug=slug).first()
        if existing and has_unpublished_edits(existing):
            raise InputError(
                _("“{}” has unpublished edits. Publish or discard them in the admin, or use another slug.", slug)
            )
        outcome = self.outcome(options, LearningRun(self._progress, options["compare"]))
        for warning in _warnings(outcome.report):
            self.stderr.write(warning)
        for line in _results(outcome.report, options["compare"]):
            self.stdout.write(line)
        self.stdout.write(self._save(outcome, existing, options))

    def cases(self, base: KnowledgeBase, options: dict[str, Any]) -> CaseSet:
        assert base.current
        self.origin, model = base, compiled(base.current)
        if options["confirmed"]:
            return sources.from_sessions(base, model)
        with options["cases"].open("rb") as file:
            return sources.from_file(model, file, options["cases"].name, options["truth"])

    def _progress(self, done: float, total: float, message: str) -> None:
        if message != self._stage:
            self._stage = message
            self.stderr.write(f"{message}…")

    def _save(self, outcome: Proposed, existing: KnowledgeBase | None, options: dict[str, Any]) -> str:
        slug, document = options["slug"], outcome.document
        if self.origin != existing or not existing:
            document = changed(document, {}, name=existing.name if existing else slug)
        if not options["draft"]:
            version = publish_document(slug, document, public=options["public"], note=NOTE)
            base, ending = version.base, f"Published “{slug}” as {version}"
        else:
            base, ending = existing or create_base(slug, document), f"Saved the draft of “{slug}”"
            if existing:
                propose(existing, document, None, _("Learned from cases"))
        if self.origin and self.origin != base:
            share_pictures(self.origin, base, document)
        return _("{}, learned from {} cases.", ending, outcome.report["cases"])


def _warnings(report: Mapping[str, Any]) -> Iterator[str]:
    yield from report["notices"]
    alike = defaultdict(list)
    for plan in report.get("columns", []):
        if plan["note"]:
            alike[plan["use"] == "out", plan["constant"], plan["note"]].append(f"“{plan['name']}”")
    for (out, constant, note), names in alike.items():
        remedy = _(" To use it anyway, add --keep COLUMN.") if out and not constant else ""
        yield f"{'Left out' if out else 'Column'} {', '.join(names)}: {note}{remedy}"


def _results(report: Mapping[str, Any], compared: bool) -> Iterator[str]:
    if report.get("replaced") is not None:
        yield _("Noisy-OR rows replaced {:.1%} of the rows of the gates.", report["replaced"])
    for row in report.get("disagreements") or []:
        yield _(
            "Disagreement: {variable} is {value} in {seen:g} of {cases:g} cases ({given}); "
            "the table said {expert:.3f}.",
            **row,
        )
    for group in report.get("groups", []):
        yield f"Consensus of {group['group']} users, from {group['cases']} cases:"
        for place, row in enumerate(group["ranking"], 1):
            yield f"{place:3} {row['consensus']:.3f} {row['finding']}{'' if place <= group['kept'] else ' (not asked)'}"
    if report["comparison"]:
        yield f"On {report['comparison']['cases']} held-out cases:"
        for row in report["comparison"]["rows"]:
            yield "  {name}: right first {first:.3f}, within three {three:.3f}, log loss {loss:.3f}".format(**row)
    elif compared:
        yield _("There are too few cases to hold any out.")
