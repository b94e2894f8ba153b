"""From versions, cases and options to a report. Stored runs and the command both come here."""

from collections.abc import Callable, Sequence
from importlib import import_module
from typing import NamedTuple

from engine import InputError
from engine.messages import joined
from engine.messages import message as _
from evaluation.reports import Section
from evaluation.runs import accuracy
from evaluation.runs.cases import FileOrCases, case_sets
from evaluation.runs.options import ANALYSIS_NAMES, METHOD_NAMES, Options
from evaluation.wording import as_message
from knowledge.core.caseset import CaseSet
from knowledge.models import Version
from knowledge.versions import compiled


class Evaluation(NamedTuple):
    results: list[accuracy.Performance]
    sections: list[Section]


def evaluate(
    versions: Sequence[Version], options: Options, data: FileOrCases, progress: Callable[..., None]
) -> Evaluation:
    """`progress` takes (done, total), or a `message`."""
    progress(message=_("Reading the cases"))
    sets = case_sets([compiled(version) for version in versions], options.source, data)
    progress(message=_("Diagnosing the cases"))
    entrants = [
        accuracy.Entrant(_name(version, method, options), cases, method, options.slip)
        for version, cases in zip(versions, sets, strict=True)
        for method in options.methods
    ]
    results = []
    for done, entrant in enumerate(entrants):
        progress(done, len(entrants))
        results.append(accuracy.scored(entrant, entrants[0] if done else None))
    sections = [_about(versions, sets[0], options), *accuracy.sections(results)]
    for name in options.analyses:
        progress(message=as_message(ANALYSIS_NAMES[name]))
        sections.append(_analysis(name, sets[0], options, progress))
    return Evaluation(results, sections)


def _name(version: Version, method: str, options: Options) -> str:
    if options.methods == ["bayes"]:
        return _("Version {}", version.number)
    name = as_message(METHOD_NAMES[method])
    return _("{}, version {}", name, version.number) if len(options.versions) > 1 else name


def _analysis(name: str, cases: CaseSet, options: Options, progress: Callable[..., None]) -> Section:
    """An analysis that does not suit the base says why, and the rest of the run stands."""
    try:
        # Imported on demand: they bring in SciPy's optimisers, which take longer to load than most runs take.
        return import_module(f"evaluation.runs.{name}").section(cases, options, progress)
    except InputError as error:
        return Section(title=as_message(ANALYSIS_NAMES[name]), warning=joined(" ", error.problems))


def _about(versions: Sequence[Version], cases: CaseSet, options: Options) -> Section:
    source = options.source
    in_column = _("From {}, with the truth in the column “{}”.", source.file_name, source.truth)
    origins = {
        "file": in_column if source.truth else _("From {}.", source.file_name),
        "sessions": _("From the sessions that were confirmed when this was first run, less any deleted since."),
        "sampled": _("Sampled from the knowledge base, with {:.0f}% of the findings unanswered.", 100 * source.missing),
    }
    slip = _("each version's own") if options.slip is None else f"{options.slip:g}"
    facts = _(
        "Cases: {count:,}. {origin} Version numbers: {versions}. Slip: {slip}.",
        count=len(cases),
        origin=origins[source.kind],
        versions=", ".join(str(version.number) for version in versions),
        slip=slip,
    )
    if tempering := cases.base.diagnoser().tempering:
        facts += " " + _(
            "The network's probabilities, and no other method's, have a temperature of {:.2f}.", tempering.temperature
        )
        if tempering.overlap:
            facts += " " + _("Each answer after the first raises it by {:.0%}.", tempering.overlap)
    for name in accuracy.class_names(cases)[len(cases.base.diagnoses) :]:
        facts += " " + _("Some labels do not tell {} apart. Their cases have the rank of the likeliest of these.", name)
    warnings = [_learned_warning(version) for version in versions]
    if source.kind == "sampled":
        warnings = [_("These cases are simulated. They show what the base could do if it were exactly right.")]
    return Section(title=_("The cases"), text=joined("\n", [facts, *cases.notices]), warning=joined(" ", warnings))


def _learned_warning(version: Version) -> str:
    if not (compiled(version).settings.subtypes or "learn" in version.note.casefold()):
        return ""
    return _(
        "Version {} was learned from cases. If these are among them its figures are too good: the analysis of "
        "learning gives cross-validated ones.",
        version.number or 0,
    )
