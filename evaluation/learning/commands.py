"""What the learning commands share."""

import gc
from argparse import ArgumentParser
from collections.abc import Iterator, Mapping
from contextlib import nullcontext
from pathlib import Path
from typing import Any

from engine import InputError
from engine.messages import message as _
from evaluation.learning import drafting
from evaluation.learning.held import hand_down
from evaluation.learning.improving import CaseFile, improve
from evaluation.learning.outcomes import LearningRun, Proposed
from evaluation.learning.proposals import changed
from evaluation.learning.reports import notices_of
from evaluation.models import Proposal
from knowledge.case_options import opened_table
from knowledge.commands import TelltaleCommand, published_base
from knowledge.core.document import Document
from knowledge.drafts import check_slug, create_base, has_unpublished_edits, read_only_draft, save_draft
from knowledge.encodings import add_encoding_option
from knowledge.models import KnowledgeBase
from knowledge.publishing import publish_document, publish_settings
from knowledge.workbench.library import share_pictures

# A large base is a million small lists. At Python's own 700, a fifth of the time goes on searching them for cycles.
OBJECTS_BETWEEN_COLLECTIONS = 50_000
VERDICTS = {
    "better": "By log loss, it does better than {}.",
    "worse": "By log loss, it does worse than {}.",
    "unclear": "By log loss, these cases cannot tell it from {}.",
}


class LearningCommand(TelltaleCommand):
    """Subclasses give `outcome`, by way of `improved` if they start from a base."""

    path: str = Proposal.Path.NEW
    note = "Learned from cases"  # of the version
    in_place = False  # it starts from the base that it writes to
    origin: KnowledgeBase | None = None

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("cases", nargs="?", type=Path, metavar="CASES", help="a table with a row for each case")
        parser.add_argument("--slug", required=True, help="the knowledge base to make, or to give a new version")
        parser.add_argument("--confirmed", action="store_true", help="use the base's confirmed cases, not a file")
        parser.add_argument("--truth", default="", metavar="COLUMN", help="the diagnoses, if the base exists")
        parser.add_argument("--compare", action="store_true", help="also test on held-out cases")
        add_encoding_option(parser)
        ending = parser.add_mutually_exclusive_group()
        ending.add_argument("--public", action="store_true", help="let anyone use it")
        ending.add_argument("--draft", action="store_true", help="add the result to the draft, unpublished")

    def outcome(self, options: dict[str, Any], run: LearningRun) -> Proposed:
        raise NotImplementedError

    def handle(self, *args: Any, **options: Any) -> None:
        if bool(options["cases"]) == options["confirmed"]:
            raise InputError(_("Give either a file of cases or --confirmed."))
        gc.set_threshold(OBJECTS_BETWEEN_COLLECTIONS)
        slug = options["slug"]
        check_slug(slug)
        existing = KnowledgeBase.objects.filter(slug=slug).first()
        self.in_place = self.origin_slug(options) == slug
        if existing and has_unpublished_edits(existing) and not (self.in_place and options["draft"]):
            remedy = _("Add --draft to learn on top of them.") if self.in_place else _("Or use another slug.")
            raise InputError(_("“{}” has unpublished edits. Publish or discard them in the admin. {}", slug, remedy))
        with self.progress("Reading the cases") as progress:
            outcome = self.outcome(options, LearningRun(progress, options["compare"]))
        for warning in notices_of(outcome.report, _(" To use it anyway, add --keep COLUMN.")):
            self.stderr.write(warning)
        for line in self.results(outcome.report, options["compare"]):
            self.stdout.write(line)
        unchanged = outcome.report.get("unchanged")
        self.stdout.write(_("“{}” was left as it is.", slug) if unchanged else self._save(outcome, existing, options))

    def results(self, report: Mapping[str, Any], compared: bool) -> Iterator[str]:
        return _results(report, compared, is_new=self.path == Proposal.Path.NEW)

    def improved(self, path: str, chosen: dict[str, Any], options: dict[str, Any], run: LearningRun) -> Proposed:
        self.path, (self.origin, document) = path, self.start(options)
        with opened_table(options["cases"], options["encoding"]) if options["cases"] else nullcontext() as opened:
            file = CaseFile(opened, options["cases"].name, options["truth"]) if opened else None
            return improve(self.origin, document, path, chosen, file, run)

    def start(self, options: dict[str, Any]) -> tuple[KnowledgeBase, Document]:
        """The base's own draft, or what another base has published."""
        slug = self.origin_slug(options)
        if self.in_place and (base := KnowledgeBase.objects.filter(slug=slug).first()):
            return base, read_only_draft(base)
        base = published_base(slug)
        assert base.current
        return base, base.current.content.document()

    def origin_slug(self, options: dict[str, Any]) -> str:
        return options["from"] or ("" if options.get("diagnosis") else options["slug"])

    def _save(self, outcome: Proposed, existing: KnowledgeBase | None, options: dict[str, Any]) -> str:
        slug, document, cases = options["slug"], outcome.document, options["cases"]
        proposal = Proposal(path=self.path, file_name=cases.name if cases else "")
        if existing and self.in_place and options["draft"]:
            proposal.base = base = existing
            drafting.keep(proposal, outcome)
            for line in drafting.apply(proposal, base, None).kept:
                self.stderr.write(_("Left as the draft has it: {}", line))
        else:
            if not self.in_place:
                document = changed(document, {}, name=existing.name if existing else slug)
            calibrated = self.path == Proposal.Path.CALIBRATE and not options["draft"]
            version = publish_settings(existing, document, self.note) if existing and calibrated else None
            proposal.base = base = version.base if version else _replaced(existing, document, options, self.note)
            proposal.revision = base.revision
            # A large base takes seconds to freeze. Only a copy of another differs from the outcome, by its name.
            same = not options["draft"] and (self.in_place or outcome.origin is None)
            drafting.keep(proposal, outcome, base.current.content if same and base.current else None)
        if self.origin and self.origin != base:
            share_pictures(self.origin, base, document)
            hand_down(self.origin, outcome.origin or document, base)
        ending = f"Saved the draft of “{slug}”" if options["draft"] else f"Published “{slug}” as {base.current}"
        return _("{}, learned from {} cases.", ending, outcome.report["cases"])


def _replaced(existing: KnowledgeBase | None, document: Document, options: dict[str, Any], note: str) -> KnowledgeBase:
    """`existing` is the base as it was before learning, which takes long enough for someone to edit it."""
    if existing and not KnowledgeBase.objects.filter(pk=existing.pk, revision=existing.revision).exists():
        raise InputError(_("Someone changed “{}” meanwhile, so it was left alone. Run this again.", existing.slug))
    if not options["draft"]:
        return publish_document(options["slug"], document, public=options["public"], note=note).base
    if existing is None:
        return create_base(options["slug"], document)
    save_draft(existing, document, None, _("Learned from cases"), existing.revision)
    return existing


def _results(report: Mapping[str, Any], compared: bool, *, is_new: bool) -> Iterator[str]:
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
            remarks = (" (too few answers)" if row["thin"] else "") + ("" if place <= group["kept"] else " (not asked)")
            yield f"{place:3} {row['consensus']:.3f} {row['finding']}{remarks}"
    if report["comparison"]:
        yield f"On {report['comparison']['cases']} held-out cases:"
        for row in report["comparison"]["rows"]:
            yield "  {name}: right first {first:.3f}, within three {three:.3f}, log loss {loss:.3f}".format(**row)
        yield VERDICTS[report["comparison"]["verdict"]].format("plain counts" if is_new else "the base without it")
    elif compared:
        yield _("There are too few cases to hold any out.")
