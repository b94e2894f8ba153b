"""What the FORMAT command of a NEXUS matrix says, and so what each of its entries means."""

import math
import re
import string
from collections.abc import Mapping, Sequence
from functools import lru_cache

from engine import InputError, limits
from engine.messages import message as _
from knowledge.core.measurements import measurement_text
from knowledge.core.names import fold
from knowledge.files.keys.matrix import INAPPLICABLE, UNKNOWN, Proportion, Score
from knowledge.files.keys.nexus_commands import QUOTED, label_of, unquoted

MOST_SYMBOLS = 200
MOST_PARTS = 200  # of a matrix of mixed types

_BASES = "R={AG} Y={CT} M={AC} K={GT} S={CG} W={AT} H={ACT} B={CGT} V={ACG} D={AGT} N={ACGT} X={ACGT}"
_MOLECULES = {  # the symbols of each, and what IUPAC's other letters stand for
    "DNA": ("ACGT", _BASES),
    "NUCLEOTIDE": ("ACGT", f"{_BASES} U=T"),
    "RNA": ("ACGU", _BASES.replace("T", "U")),
    "PROTEIN": ("ACDEFGHIKLMNPQRSTVWY*", "B={DN} Z={EQ} X={ACDEFGHIKLMNPQRSTVWY}"),
}
_RUN = re.compile(r"[\w?.*-]+(?![/&])")  # of entries that are one symbol each
_SET = r"\([^()]*+\)|\{[^{}]*+\}"


class Format:
    def __init__(self, options: Mapping[str, str]) -> None:
        def is_set(name: str) -> bool:
            return options.get(name, "no").lower() not in ("no", "false")

        kind = options.get("DATATYPE", "STANDARD").upper()
        self.continuous, self.transposed = kind == "CONTINUOUS", is_set("TRANSPOSE")
        self.interleaved = is_set("INTERLEAVE") or is_set("INTERLEAVED")
        self.labelled = not is_set("NOLABELS") and options.get("LABELS", "").lower() != "no"
        self.tokens = self.continuous or is_set("TOKENS")
        self._cased = str if is_set("RESPECTCASE") and kind not in _MOLECULES else str.upper
        self.missing = self._cased(unquoted(options.get("MISSING", "?")))
        self.gap = self._cased(unquoted(options.get("GAP", "")))
        self.match = unquoted(options.get("MATCHCHAR", ""))
        self.items = re.findall("[A-Z]+", options.get("ITEMS", "").upper())
        self.weighted = options.get("STATESFORMAT", "").upper() in ("COUNT", "FREQUENCY")
        own, equates = _MOLECULES.get(kind, ("", ""))
        declared = _expanded("".join(self._cased(unquoted(options.get("SYMBOLS", ""))).split()))
        # The standard's default is "01", but programs that write more states often do not say so.
        self.symbols = list(dict.fromkeys(own + declared or string.digits))
        limits.check_limit(len(self.symbols), MOST_SYMBOLS, _("The matrix"), _("symbols"))
        equates += " " + self._cased(unquoted(options.get("EQUATE", "")))
        self._equates = dict(re.findall(rf"(\S)\s*+=\s*+({_SET}|\S)", equates))
        self.entry = re.compile(rf"{_SET}|{QUOTED}|[^\s(){{}},]+" if self.tokens else rf"{_SET}|\S(?:[/&]\w)*+")
        special = {self.missing, self.gap, self.match, *self._equates}
        self.plain_symbols = frozenset(() if self.tokens else self.symbols) - special  # each is a state of its own
        self.score = lru_cache(10_000)(self._score)  # a long matrix has few different entries

    def entries_from(self, first: re.Match[str], most: int) -> list[str]:
        """An entry, with as many of the next as can be read at one stroke."""
        run = None if self.tokens else _RUN.match(first.string, first.start(), first.start() + most + 1)
        return list(run[0][:most]) if run else [first[0]]

    def _score(self, entry: str, labels: Sequence[str]) -> Score:
        """Its states are positions among the symbols, as `labels` are. Polymorphism and doubt read alike."""
        inner = entry[1:-1] if entry[0] in "({" and len(entry) > 1 else entry
        if self.continuous:
            return self._measured(inner.replace(",", " ").split())
        if self.weighted and ":" in inner:
            return self._weighted(inner, labels)
        if self.tokens:
            words = re.findall(rf"{QUOTED}|[^\s,/&]+", inner)
        else:
            words = list(_expanded(re.sub(r"[\s,/&]", "", inner) if len(entry) > 1 else entry))
        states = [state for word in words for state in self._states(word, labels)]
        found = Score(tuple(dict.fromkeys((state for state in states if isinstance(state, int)), None).items()))
        return found._replace(inapplicable=INAPPLICABLE in states, incomplete=UNKNOWN in states)

    def _states(self, word: str, labels: Sequence[str], *, equated: bool = False) -> list[int | Score]:
        symbol = self._cased(word)
        if symbol in (self.missing, self.gap):
            return [UNKNOWN if symbol == self.missing else INAPPLICABLE]
        if self.tokens and (named := [i for i, label in enumerate(labels) if fold(label) == fold(label_of(word))]):
            return [named[0]]
        if symbol in self._equates and not equated:
            symbols = _expanded(re.sub(r"[\s,(){}]", "", self._equates[symbol]))
            return [state for each in symbols for state in self._states(each, (), equated=True)]
        if symbol in self.symbols:
            return [self.symbols.index(symbol)]
        if symbol in ("?", "-"):
            return [UNKNOWN if symbol == "?" else INAPPLICABLE]
        raise InputError(_("“{}” is not a state. List it under SYMBOLS, or check the length of the row.", word[:40]))

    def _weighted(self, text: str, labels: Sequence[str]) -> Score:
        """`(0:21 1:10)` gives counts or frequencies."""
        pairs = re.findall(rf"({QUOTED}|(?<![^\s:,])[^\s:,]++)\s*+:\s*+([^\s:,]++)", text)
        weights = {state: abs(_number(weight)) for word, weight in pairs for state in self._states(word, labels)}
        states = {state: weight for state, weight in weights.items() if isinstance(state, int) and weight}
        shares: dict[int, Proportion] = {state: weight / sum(states.values()) for state, weight in states.items()}
        return Score(tuple(shares.items()))

    def _measured(self, words: list[str]) -> Score:
        absent = (self.missing, self.gap, "?", "-")
        if all(self._cased(word) in absent for word in words):
            return INAPPLICABLE if words and self._cased(words[0]) not in (self.missing, "?") else UNKNOWN
        if len(words) == 1 and (span := re.fullmatch(r"([\d.]++)-([\d.]++)", words[0])):
            return Score(ranges=((measurement_text(_number(span[1]), _number(span[2])), None),))
        numbers = [None if self._cased(word) in absent else _number(word) for word in words]
        named = dict(zip(self.items, numbers, strict=False)) if len(self.items) > 1 else {}
        if named.keys() & {"MIN", "MAX", "AVERAGE", "MEDIAN"}:
            least, most, variance = named.get("MIN"), named.get("MAX"), named.get("VARIANCE")
            deviation = math.sqrt(abs(variance)) if variance and None in (least, most) else None
            text = measurement_text(None, None, least, most, named.get("AVERAGE", named.get("MEDIAN")), deviation)
        else:  # one figure, or one for each specimen
            given = [number for number in numbers if number is not None]
            text = measurement_text(min(given), max(given))
        return Score(ranges=((text, None),) if text else ())


def formats_of(options: Mapping[str, str], width: int) -> list[Format]:
    """One for each character. They differ under MrBayes's `DATATYPE=MIXED(STANDARD:1-9,DNA:10-99)`."""
    formats = [Format(options)] * width
    kinds = options.get("DATATYPE", "").upper()
    parts = re.findall(r"(?<![A-Z])([A-Z]++)\s*+:\s*+(\d{1,9})(?:\s*+-\s*+(\d{1,9}))?", kinds)
    limits.check_limit(len(parts), MOST_PARTS, _("The matrix"), _("parts of different types"))
    for kind, first, last in parts:
        own = Format({**options, "DATATYPE": kind, **({"SYMBOLS": ""} if kind in _MOLECULES else {})})
        for column in range(width)[max(int(first) - 1, 0) : int(last or first)]:
            formats[column] = own
    return formats


def _number(word: str) -> float:
    try:
        if math.isfinite(number := float(word)):
            return number
    except ValueError:
        pass
    raise InputError(_("“{}” is not a number. Correct it, or check the length of the row.", word[:40]))


def _expanded(symbols: str) -> str:
    """`0~3` stands for 0123."""
    return re.sub(r"(?a)(\w)~(\w)", lambda ends: "".join(map(chr, range(ord(ends[1]), ord(ends[2]) + 1))), symbols)
