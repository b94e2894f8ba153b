"""Turns typed words into answers: type-ahead for one finding, and reading of whole lists and sentences."""

from collections.abc import Callable, Iterable, Iterator
from typing import TYPE_CHECKING

from diagnose.matcher.language import language_of
from diagnose.matcher.lexicon import Lexicon, absent_values
from diagnose.matcher.quantities import quantity_at, reads_two_ways, values_for
from diagnose.matcher.reader import read, unknown_letters
from diagnose.matcher.results import Candidate, Match, Reading, Reason, Unread
from diagnose.matcher.typeahead import TypeAhead
from diagnose.matcher.words import tokens
from engine import InputError
from engine.lazy import cached_property
from knowledge.core.compiled import per_base
from knowledge.core.document import Variable
from knowledge.core.languages import primary

if TYPE_CHECKING:
    from knowledge.core.compiled import Compiled

__all__ = [
    "MAX_TEXT",
    "NEVER",
    "Candidate",
    "Match",
    "Matcher",
    "Reading",
    "Reason",
    "Unread",
    "absent_values",
    "matcher_for",
]

MAX_TEXT = 20_000
NEVER = 1e-6  # above the rounding in a file that was written in single precision


class Matcher:
    def __init__(
        self,
        findings: Iterable[Variable],
        subject: str = "",
        language: str = "en",
        *,
        translated: bool = False,
        others: Callable[[], Iterable["Matcher"]] = tuple,
    ) -> None:
        """`subject` is what the base diagnoses, such as "apple". `others` gives the matchers of its other languages."""
        self._lexicon = Lexicon(findings, language_of(primary(language)), subject, translated=translated)
        self._others = others

    @cached_property
    def _typeahead(self) -> TypeAhead:
        return TypeAhead(self._lexicon)

    def read(self, text: str) -> Reading:
        """Every word ends up in `understood` or in `unread`, apart from filler such as "the" and headings."""
        if len(text) > MAX_TEXT:
            raise InputError(f"The text is longer than {MAX_TEXT:,} characters. Send it in parts.")
        return read(self._lexicon_for(text), text)

    def _lexicon_for(self, text: str) -> Lexicon:
        """Of the language that knows most of the words. In a tie, our own."""
        best, fewest = self._lexicon, None
        for other in self._others():
            fewest = unknown_letters(best, text) if fewest is None else fewest
            if not fewest:
                break
            if (unknown := unknown_letters(other._lexicon, text)) < fewest:
                best, fewest = other._lexicon, unknown
        return best

    def suggest(self, text: str, limit: int = 8) -> list[Match]:
        """Whole answers that the start of a name could become, best first. Other languages fill in where ours fails."""
        own = self._typeahead.suggest(text, limit)
        if any(match.exact for match in own):
            return own
        elsewhere = (other._typeahead.suggest(text, limit) for other in self._others())
        return next((found for found in elsewhere if any(match.exact for match in found)), own)

    def number_for(self, finding: str, text: str) -> float | None:
        """An answer such as "35 mm", in the finding's own unit. None unless it is one number within its ranges."""
        lexicon, typed = self._lexicon, tokens(text[:MAX_TEXT])
        variable = lexicon.findings[finding]
        quantity = quantity_at(text, typed, 0, lexicon.language, lexicon.units) if typed else None
        if not quantity or quantity.end < len(typed) or reads_two_ways(variable, quantity):
            return None
        return values_for(variable, quantity, lexicon.language)[1]


@per_base
def matcher_for(compiled: "Compiled") -> Matcher:
    def others() -> Iterator[Matcher]:
        return (matcher_for(compiled.in_language(tag)) for tag in compiled.languages if tag != compiled.language)

    findings, translated = _with_real_values(compiled), compiled is not compiled.plain
    return Matcher(findings, compiled.settings.subject, compiled.language, translated=translated, others=others)


def _with_real_values(compiled: "Compiled") -> Iterator[Variable]:
    """Some modelling tools pad each variable with a state that never occurs. "Present" must not come to include it."""
    unasked = compiled.diagnoser().step({})
    for finding in compiled.findings.values():
        if len(finding.states) > 2 and not finding.numeric and unasked.marginal(finding.key)[-1] < NEVER:
            yield finding.model_copy(update={"states": finding.states[:-1]})
        else:
            yield finding
