"""From the headings and cells of a table to answers. Whatever reads cases or records comes here."""

import re
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from functools import lru_cache, partial
from itertools import chain
from typing import Any, NamedTuple

from rapidfuzz.distance import OSA

from engine import InputError
from engine.lazy import cached_property
from engine.messages import message as _
from knowledge.core.compiled import Compiled
from knowledge.core.document import Variable
from knowledge.core.lists import is_bracketed, items_in, lists_findings, name_and_value, qualified, stem_of
from knowledge.core.marks import MEANS_NO, MEANS_YES, Crosses, unflagged
from knowledge.core.names import NOT_KNOWN, fold
from knowledge.core.ontology import left_out, one_answer_each, unknown_term, without_overruled
from knowledge.core.ranges import range_in
from knowledge.core.term_ids import prefix_of

# Columns that may speak of any finding. Where they disagree the later wins, and a finding's own column wins over all.
COMPLAINT, OPENING, FINDINGS = LISTS = ("complaint", "opening", "findings")
# A column of measurements or free text has no end of different cells, whereas a feed repeats a few hundred items.
REMEMBERED_CELLS, REMEMBERED_ITEMS = 1000, 50_000
# One short word, or two in lower case but for the first letter. No long number, which might identify someone.
_QUOTABLE = re.compile(r"(?!.*\d{4})[\w.=|<>+-]{1,30}(?: [a-z]{1,20})?")

MatcherFor = Callable[[Compiled], Any]  # `diagnose.matcher.matcher_for`, from a layer above this one


class Said(NamedTuple):
    answers: tuple[tuple[str, tuple[str, ...]], ...] = ()  # findings with their values; no values means "not known"
    remarks: tuple[str, ...] = ()  # on each part that was not understood
    phrases: tuple[str, ...] = ()  # short groups of words in free text that the base does not know

    @classmethod
    def together(cls, parts: Sequence["Said"]) -> "Said":
        if not parts:
            return cls()
        return cls(*(tuple(chain(*each)) for each in zip(*parts, strict=True)))


Columns = dict[int, Callable[[str], Said]]  # how to read the cell at each position of a row; the later wins


def said_in(columns: Columns, cells: Sequence[str] | Mapping[int, str]) -> Said:
    """All that a row says. A blank cell says nothing."""
    return Said.together([read(text) for position, read in columns.items() if (text := cells[position])])


def consistent(base: Compiled, said: Said) -> Said:
    """Without the exclusions that a base of profiles overrules, and with a remark on each."""
    if not base.settings.profiles:
        return said
    answers, remarks = without_overruled(base, dict(said.answers))
    return Said(tuple(answers.items()), (*said.remarks, *remarks), said.phrases)


class Vocabulary:
    """A base's names, behind a sender's own `synonyms`. Without `matcher_for`, free text is not understood.

    Where remarks will be stored it is `discreet`, and quotes no item that may be a person's name.
    """

    def __init__(
        self,
        base: Compiled,
        matcher_for: MatcherFor | None,
        synonyms: Mapping[str, str] = {},
        *,
        discreet: bool = False,
    ) -> None:
        self.base, self._matcher_for, self._discreet = base, matcher_for, discreet
        self._synonyms = {fold(theirs): ours for theirs, ours in synonyms.items()}
        self._item = lru_cache(REMEMBERED_ITEMS)(self._read_item)
        self._cells: dict[str, Callable[[str], Said]] = {}
        lists = {COMPLAINT: self._complaint, OPENING: self._opening, FINDINGS: self._listed}
        self._lists = {name: lru_cache(REMEMBERED_CELLS)(read) for name, read in lists.items()}

    def columns(self, names: Mapping[int, str], header: Sequence[str], crosses: Crosses) -> Columns:
        """Of the columns with these names, those that hold answers. `header` has them as the file wrote them."""
        own: dict[str, int] = {}
        lists = []
        for position, name in names.items():
            if finding := self.finding(name):
                if own.setdefault(finding.key, position) != position:
                    both = header[own[finding.key]], header[position], finding.key
                    raise InputError(_("“{}” and “{}” both stand for “{}”. Keep one column.", *both))
            elif kind := self.kind_of_list(name):
                read = self._lists.get(kind) or lru_cache(REMEMBERED_CELLS)(partial(self._listed_under, name))
                lists.append((LISTS.index(kind) if kind in LISTS else len(LISTS), position, read))
        found: Columns = {position: read for _rank, position, read in sorted(lists)}
        for key, position in own.items():
            found[position] = self._with_crosses(self.base.findings[key], crosses.get(header[position], frozenset()))
        return found

    def _with_crosses(self, finding: Variable, crosses: frozenset[str]) -> Callable[[str], Said]:
        read = self.cells_of(finding)
        if not crosses or not (pair := self._sides(finding)):
            return read
        denied = Said(((finding.key, pair[1:]),))
        return lambda text: denied if text.casefold() in crosses else read(text)

    def _sides(self, variable: Variable) -> tuple[str, ...] | None:
        """The keys of its two values, if they are some yes and some no, as "positive" and "negative" are."""
        sides = [[key for key in variable.state_keys if fold(key) in words] for words in (MEANS_YES, MEANS_NO)]
        named = len(variable.states) == 2 and all(sides)
        return self.base.names.yes_and_no(variable) or (tuple(chain(*sides)) if named else None)

    def kind_of_list(self, heading: str) -> str:
        """One of LISTS, or the heading of a list that the base was learned from. Empty for any other column."""
        if fold(heading) in LISTS:
            return fold(heading)
        if lists_findings(heading):
            return FINDINGS
        return stem if (stem := fold(stem_of(heading))) in self._learned_lists else ""

    @cached_property
    def _learned_lists(self) -> set[str]:
        qualifiers = ((re.fullmatch(r".+ \((.+)\)", key), finding) for key, finding in self.base.findings.items())
        return {fold(match[1]) for match, finding in qualifiers if match and finding.present}

    def finding(self, name: str) -> Variable | None:
        found = self.base.names.findings_named(self._ours(name))
        return found[0] if len(found) == 1 else None

    def cells_of(self, variable: Variable) -> Callable[[str], Said]:
        """What reads the cells of a variable's own column."""
        if variable.key not in self._cells:
            self._cells[variable.key] = lru_cache(REMEMBERED_CELLS)(partial(self._cell, variable))
        return self._cells[variable.key]

    def _ours(self, word: str) -> str:
        return self._synonyms.get(fold(word), word) if self._synonyms else word

    def _cell(self, variable: Variable, text: str) -> Said:
        try:
            return Said(((variable.key, self.base.names.values(variable, self._ours(text))),))
        except InputError as error:
            word = fold(self._ours(text))
            word = word.removesuffix(".") if word not in NOT_KNOWN else word
            if (word in MEANS_YES or word in MEANS_NO) and (pair := self._sides(variable)):
                return Said(((variable.key, (pair[word in MEANS_NO],)),))
            if variable.numeric and (number := unflagged(text, variable.unit)) != text:
                return self._cell(variable, number)
            if values := self._several_values(variable, text):
                return Said(((variable.key, values),))
            remark = _("{} “{}” counts as unanswered.", error, variable.key)
            return Said(((variable.key, ()),), () if word in NOT_KNOWN else (remark,))

    def _several_values(self, variable: Variable, text: str) -> tuple[str, ...]:
        """The ranges that "<5" or "7-30" covers, or the values in ['green', 'white']."""
        with suppress(InputError):
            if variable.numeric and (span := range_in(text)):
                same_unit = fold(span.unit) in ("", fold(variable.unit))
                return tuple(state.key for state in variable.states if same_unit and span.covers(state))
            if is_bracketed(text):
                return self.base.names.values(variable, items_in(text))
        return ()

    def _listed_under(self, heading: str, text: str) -> Said:
        """A list such as "allergies", from which learning made findings such as "nuts (allergies)"."""
        pairs = map(name_and_value, items_in(text))
        items = (qualified(name, heading) + ("" if value is None else f"={value}") for name, value in pairs)
        return Said.together([self._item(item) for item in items if self.finding(name_and_value(item)[0])])

    def _listed(self, text: str) -> Said:
        """An item that leaves a finding in doubt does not undo another that states it."""
        said = Said.together([self._item(item) for item in items_in(text)])
        if self.base.settings.profiles:
            answers, remarks = one_answer_each(self.base, said.answers)
            return Said(tuple(answers.items()), (*said.remarks, *remarks), said.phrases)
        return said._replace(answers=tuple(sorted(said.answers, key=lambda answer: bool(answer[1]))))

    def volunteered(self, text: str) -> frozenset[str]:
        """The findings that a cell of the column `opening` names."""
        named = (finding.key for item in items_in(text) if (finding := self.finding(item)))
        return frozenset([*named, *(key for key, _values in self._lists[OPENING](text).answers)])

    def _opening(self, text: str) -> Said:
        """It may name a finding whose value stands elsewhere in the row."""
        said = [(item, self._item(item)) for item in items_in(text)]
        return Said.together([each for item, each in said if not (each.remarks and self.finding(item))])

    def _read_item(self, text: str) -> Said:
        """One entry in a list of findings: "fever", "texture=soft", or plain words such as "no cough"."""
        if remark := unknown_term(self.base, self._ours(self._ours(text).partition("=")[0].strip())):
            return Said((), (remark,))
        if finding := self.finding(text):
            if pair := self.base.names.yes_and_no(finding):
                return Said(((finding.key, pair[:1]),))
            remark = _("“{}” needs a value. Write it like {}={}.", text[:80], finding.key, finding.states[0].key)
            return Said((), (remark,))
        name, value = name_and_value(self._ours(text))
        if value is not None and (finding := self.finding(name)):
            said = self.cells_of(finding)(value)
            if not said.remarks or _is_quotable(value):
                return said
        parts = items_in(text, "[,|\n]")
        if len(parts) > 1 and all(self.finding(name_and_value(self._ours(part))[0]) for part in parts):
            return Said.together([self._item(part) for part in parts])
        if fold(text) in NOT_KNOWN or fold(text) in ("none", " "):
            return Said()
        said = self._complaint(text.replace("|", "; "))
        if not said.remarks or any(values for _key, values in said.answers):
            return said
        if self.base.settings.profiles and not self._discreet and prefix_of(term := text.partition("=")[0].strip()):
            return said._replace(remarks=(left_out(term),))  # of another ontology
        if _is_quotable(text) and not self._may_be_someone(text):
            remark = _("“{}” is not a known finding. Correct it, or add it as a synonym.", text)
            return said._replace(remarks=(remark,))
        return said

    def _may_be_someone(self, text: str) -> bool:
        """A word with a capital, such as "Smith", unless it is a slip of the finger from a finding."""
        if not self._discreet or not text[0].isupper() or not text.split()[0].replace("-", "").isalpha():
            return False
        names = (name for finding in self.base.finding_list for name in (finding.key, finding.name))
        return not any(OSA.distance(fold(text), fold(name), score_cutoff=1) <= 1 for name in names)

    def _complaint(self, text: str) -> Said:
        if self._synonyms:
            theirs = sorted(self._synonyms, key=len, reverse=True)
            pattern = "|".join(r"[\s_-]+".join(map(re.escape, words.split())) for words in theirs)
            text = re.sub(rf"(?<!\w)(?:{pattern})(?!\w)", lambda found: self._in_words(found[0]), text, flags=re.I)
        return self._free_text(text)

    def _in_words(self, synonym: str) -> str:
        """By its label, since a key such as `skin` may be no name in a sentence."""
        name, equals, value = self._ours(synonym).partition("=")
        finding = self.finding(name)
        return (finding.name if finding else name) + (f": {value}" if equals else "")

    def _free_text(self, text: str) -> Said:
        """A doubtful mention is not known, and so never absent. The remark quotes nothing: text may name someone."""
        remarks = (_("A complaint had words that were not understood."),)
        if self._matcher_for is None:
            return Said((), remarks)
        reading = self._matcher_for(self.base).read(text)
        answers = dict.fromkeys(reading.mentioned, ()) | reading.answers
        return Said(tuple(answers.items()), remarks if reading.unread else (), reading.phrases)


def _is_quotable(text: str) -> bool:
    """Whether it looks like a mistyped name or value, and not like a piece of someone's notes."""
    return bool(_QUOTABLE.fullmatch(text))
