"""From an expert's words in one cell to probabilities (Sottocornola et al. 2021, section 3.2)."""

import math
import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from functools import cache
from itertools import product
from typing import NamedTuple

import numpy as np

from engine import InputError
from engine.arrays import Floats
from engine.lazy import cached_property
from engine.messages import joined
from engine.messages import message as _
from knowledge.core.document import STAGE, Cell, Scale, State, Variable, Word, row_key, row_parts
from knowledge.core.measurements import Bins, gives_shares
from knowledge.core.names import Index, fold
from knowledge.core.ranges import range_in

# Rounded rows such as .33 .33 .33 are accepted and rescaled.
SUM_TOLERANCE = 0.0101
DIGITS = 12  # beyond these, two probabilities differ only by rounding

_SHARE = r"(?:\d+(?:[.,]\d+)?|[.,]\d+)(?:[eE][-+]?\d{1,3})?\s*%?"
_IS_SHARE = re.compile(_SHARE)
_COUNT = re.compile(r"(\d{1,9}) ?(?:/|of|out of|in) ?(\d{1,3}(?:,\d{3}){1,3}|\d{1,12})", re.I)
# One listed value. Brackets inside a name, as in "brown (dark)", and the "=" of ">=60" belong to the name.
_ITEM = re.compile(
    rf"""(?P<open>[(\s]*+)
    (?:"(?P<quoted>(?:[^"]|"")*+)"|(?P<bare>(?:[<>!]=|[^,;()=]|\([^()]*+\))*+))\s*+
    (?P<equals>=\s*+(?P<share>{_SHARE})?)?
    (?P<close>[)\s]*+)(?:[,;]|\Z)""",
    re.VERBOSE,
)


class NotAFrequency(InputError):
    """The cell of a yes/no finding holds some other word."""


class ListedValue(NamedTuple):
    value: str
    brackets: int  # 0 common, 1 less common, 2 rare
    share: float | None  # from "soft=.7"


def frequency(text: str, scale: Scale) -> float | None:
    """The probability meant by a word of the scale or its initial, a number up to 1, `60%`, `8/10` or `80-99%`."""
    text = text.strip()
    if _IS_SHARE.fullmatch(text):
        share = share_in(text)
        return share if share <= 1 else None
    words = words_for(text, scale)
    return words[0].value if len(words) == 1 else _counted_share(text)


def frequency_in(text: str, variable: Variable, scale: Scale) -> float | None:
    """As `frequency`, for a cell of this variable. One of its values may be called `1/2` or `<5%`."""
    if not variable.present or (_counted_share(text) is not None and _Positions(variable).find(text) is not None):
        return None
    return frequency(text, scale)


def words_for(text: str, scale: Scale) -> list[Word]:
    """The word of the scale that a text is, or else all that it is the initial of."""
    typed, words = fold(text), {fold(entry.word): entry for entry in scale.words}
    if typed in words:
        return [words[typed]]
    return [entry for word, entry in words.items() if typed in (word[:1], "".join(w[0] for w in word.split()))]


def _counted_share(text: str) -> float | None:
    """A count's share, or the middle of a range of percentages."""
    if count := _COUNT.fullmatch(text):
        some, every = int(count[1]), int(count[2].replace(",", ""))
        return some / every if every and some <= every else None
    with suppress(InputError):
        if "%" in text and (span := range_in(text)) and span.unit == "%":
            low, high = 0 if math.isinf(span.low) else span.low, 100 if math.isinf(span.high) else span.high
            return (low + high) / 200 if 0 <= low <= high <= 100 else None
    return None


def frequency_of_one(text: str, variable: Variable, scale: Scale) -> tuple[State, str] | None:
    """The value and the frequency in a cell such as `yes: often`, which leaves the rest to the one normal value."""
    name, colon, word = text.rpartition(":")
    if not colon or frequency(word, scale) is None or sum(state.normal for state in variable.states) != 1:
        return None
    find = _Positions(variable).find
    position = find(name.strip()) if find(text) is None else None
    return None if position is None or variable.states[position].normal else (variable.states[position], word.strip())


def listed_values(text: str) -> list[ListedValue]:
    """The values in a cell such as `soft, (spongy), ((firm))` or `soft=.7, "soft, wet"=.3`."""
    listed, position, depth = [], 0, 0
    while position < len(text):
        item = _ITEM.match(text, position)
        if not item:
            raise InputError(_("“{}” is not a list of values. Write it like: soft, (spongy), ((firm)).", text[:80]))
        name = item["bare"].strip() if item["quoted"] is None else item["quoted"].replace('""', '"')
        if item["equals"] and not item["share"]:
            raise InputError(_("“{0}=” has no number after it. Give its share, like {0}=.2.", name))
        depth += item["open"].count("(")
        if name:
            listed.append(ListedValue(name, min(depth, 2), share_in(item["share"]) if item["share"] else None))
        depth -= item["close"].count(")")
        if depth < 0:
            break
        position = item.end()
    if depth:
        raise InputError(_("The brackets in “{}” do not pair up. Write it like: soft, (spongy), ((firm)).", text[:80]))
    return listed


def quoted(value: str) -> str:
    """A value's key as it must be written in a list."""
    if value == value.strip() and not re.search(r'[,;()="]|[<>!]$', value):
        return value
    return '"' + value.replace('"', '""') + '"'


def percentage(share: float, digits: int = 3) -> str:
    """A value near 0 or 1 gets enough digits not to be rounded onto it."""
    nines = math.ceil(-math.log10(1 - share)) if share < 1 else 0
    figure = np.format_float_positional(share * 100, max(digits, nines + 1), unique=False, fractional=False, trim="-")
    return f"{figure}%" if share < 1 else "100%"


def listing(items: Iterable[ListedValue], digits: int = 12) -> str:
    return ", ".join(
        "(" * item.brackets + quoted(item.value) + ")" * item.brackets
        if item.share is None
        else f"{quoted(item.value)}={percentage(item.share, digits)}"
        for item in items
    )


def cell_text(cell: Cell, variable: Variable) -> str:
    """A cell as it would be typed. Weights become exact shares."""
    if isinstance(cell, str) or not cell:
        return cell if isinstance(cell, str) else ""
    shares = dict(zip(variable.state_keys, _normalised(cell, variable), strict=True))
    # Near 1, the share of "yes" alone would lose the digits of a tiny share of "no".
    if variable.present and not 1 - 1e-6 < shares[variable.present.key] < 1:
        return f"{shares[variable.present.key]:.15g}"
    return ", ".join(f"{quoted(key)}={share:.15g}" for key, share in shares.items() if share)


def is_share(text: str) -> bool:
    """Whether a text is a number or a percentage, of any size."""
    return bool(_IS_SHARE.fullmatch(text))


def is_blank(cell: Cell) -> bool:
    return not (cell.strip() if isinstance(cell, str) else cell)


def is_range(cell: Cell, variable: Variable) -> bool:
    """Whether it is a cell of a measured finding as an author writes it, which names none of the bins."""
    return bool(variable.measured) and isinstance(cell, str) and not is_blank(cell) and not gives_shares(cell)


def distribution(cell: Cell, variable: Variable, scale: Scale) -> list[float] | None:
    """A probability for each state of the variable, or None for a blank cell."""
    if is_blank(cell):
        return None
    if not isinstance(cell, str):
        return _normalised(cell, variable)
    if is_range(cell, variable):
        return _normalised(Bins(variable).weights(cell, scale), variable)
    present = variable.present
    share = frequency_in(cell, variable, scale)
    if share is not None:
        return [share if state is present else 1 - share for state in variable.states]
    if one := frequency_of_one(cell, variable, scale):
        share = frequency(one[1], scale) or 0.0
        return _normalised(
            [share if s is one[0] else 1 - share if s.normal else scale.floor for s in variable.states], variable
        )
    if present and _Positions(variable).find(cell) is None and not re.search(r'[=("]|[^\d\s],', cell):
        raise not_a_frequency(cell, scale)
    return _normalised(_weights(cell, variable, scale), variable)


def not_a_frequency(text: str, scale: Scale) -> InputError:
    if words := words_for(text, scale):
        return InputError(_("“{}” could be {}. Write the whole word.", text, " or ".join(f"“{w.word}”" for w in words)))
    problem = _("“{}” is not a frequency. ", text[:80])
    remedy = _(
        "Write a word of the scale ({}), a percentage or a count like 8/10.", ", ".join(w.word for w in scale.words)
    )
    return NotAFrequency(problem + remedy)


def shares_of(cell: Cell, variable: Variable, scale: Scale) -> list[float] | None:
    """As `distribution`, but a cell that cannot be read counts as blank. The checks report it."""
    try:
        return distribution(cell, variable, scale)
    except InputError:
        return None


def background(variable: Variable, scale: Scale) -> Cell:
    """Left blank, the background of a yes/no finding is the scale's lowest word."""
    if is_blank(variable.table.background) and variable.present and scale.words:
        return min(scale.words, key=lambda word: word.value).word
    return variable.table.background


def average(variable: Variable, rows: Sequence[list[float] | None]) -> list[float]:
    """Of the rows that are filled. Uniform if none is."""
    filled = [row for row in rows if row is not None]
    if not filled:
        return [1 / len(variable.states)] * len(variable.states)
    return [math.fsum(column) / len(filled) for column in zip(*filled, strict=True)]


def same_numbers(one: Cell, other: Cell, variable: Variable, scale: Scale) -> bool:
    """A file may give as text what the draft holds as weights."""
    if isinstance(one, str) and isinstance(other, str):
        return one == other
    first, second = shares_of(one, variable, scale), shares_of(other, variable, scale)
    if (variable.role == "diagnosis" and not variable.present) or variable.key == STAGE:
        first, second = (each or average(variable, []) for each in (first, second))  # a blank means equally common
    return bool(first and second) and all(
        round(a - b, DIGITS) == 0 for a, b in zip(first or [], second or [], strict=True)
    )


def mean_cell(group: Sequence[Cell], variable: Variable, scale: Scale) -> Cell:
    """One cell for several: their own words if they agree, or else the average of those that are filled."""
    filled = [cell for cell in group if not is_blank(cell)]
    if all(cell == filled[0] for cell in filled):
        return filled[0] if filled else ""
    rows = [shares_of(cell, variable, scale) for cell in filled]
    return average(variable, rows) if any(rows) else ""


class CellReader:
    """Reads the cells of variables, gathering problems instead of stopping at the first."""

    def __init__(self, variables: Mapping[str, Variable], scale: Scale) -> None:
        self.variables, self.scale = variables, scale
        self.problems: list[str] = []
        # A large base repeats a few hundred frequencies many thousand times.
        self._frequency = cache(lambda text: frequency(text, scale))
        self._counted_share = cache(_counted_share)
        self.positions = cache(lambda key: {state.key: i for i, state in enumerate(variables[key].states)})
        self._bins: dict[str, Bins] = {}
        self.row_keys = cache(lambda parents: [row_key(*given) for given in product(*map(self.positions, parents))])

    def rows(self, variable: Variable) -> Iterator[tuple[str, list[float] | None]]:
        yes_or_no = self._yes_or_no(variable)
        texts: dict[str, list[float] | None] = {}  # a key's thousand taxa share a few lists of values
        for key, cell in variable.table.cells.items():
            if row := yes_or_no(cell):
                yield key, row
            elif isinstance(cell, str):
                texts[cell] = texts.get(cell) or self.read(variable, cell, key)
                yield key, texts[cell]
            else:
                yield key, self.read(variable, cell, key)

    def background(self, variable: Variable, otherwise: list[float]) -> Floats:
        cell = background(variable, self.scale)
        return np.array(self._yes_or_no(variable)(cell) or self.read(variable, cell, _("background")) or otherwise)

    def _yes_or_no(self, variable: Variable) -> Callable[[Cell], list[float] | None]:
        """Reads a cell that is a frequency, unless the variable has no "yes" or a value that looks like one."""
        present, states = variable.present, variable.states
        if not present or any(self._counted_share(name) is not None for s in states for name in (s.key, s.label)):
            return lambda cell: None
        first = present is states[0]

        def read(cell: Cell) -> list[float] | None:
            share = self._frequency(cell) if isinstance(cell, str) else None
            return None if share is None else [share, 1 - share] if first else [1 - share, share]

        return read

    def read(self, variable: Variable, cell: Cell, key: str) -> list[float] | None:
        try:
            if isinstance(cell, str) and is_range(cell, variable):
                bins = self._bins.get(variable.key) or self._bins.setdefault(variable.key, Bins(variable))
                return _normalised(bins.weights(cell, self.scale), variable)
            return distribution(cell, variable, self.scale)
        except InputError as error:
            row = joined(", ", row_parts(key))
            place = _("{} ({})", variable.name, row) if row else variable.name
            self.problems.append(_("{}: {}", place, error))
            return None


def _weights(text: str, variable: Variable, scale: Scale) -> list[float]:
    listed = [ListedValue(text, 0, None)] if text in variable.state_keys else listed_values(text)
    exact = _is_exact(listed, text)
    weights = [0.0 if exact else scale.floor] * len(variable.states)
    by_brackets = scale.common, scale.less_common, scale.rare
    position_of, seen = _Positions(variable).find, set()
    for item in listed:
        position = position_of(item.value)
        if position is None:
            values = ", ".join(variable.state_keys[:12])
            raise InputError(_("“{}” is not a value of “{}”. Use one of: {}.", item.value[:80], variable.name, values))
        if position in seen:
            raise InputError(_("“{}” is listed twice. Keep one.", item.value))
        seen.add(position)
        weights[position] += by_brackets[item.brackets] if item.share is None else item.share
    return weights


def _is_exact(listed: list[ListedValue], text: str) -> bool:
    shares = [item.share for item in listed if item.share is not None]
    if not shares:
        return False
    if len(shares) < len(listed):
        raise InputError(_("“{}” gives a number for only some values. Give one for each, or for none.", text[:80]))
    if abs(sum(shares) - 1) > SUM_TOLERANCE:
        raise InputError(_("The numbers in “{}” add up to {:.4g}. Make them add up to 1.", text[:80], sum(shares)))
    return True


class _Positions:
    """Finds a value by its key and, only if that fails, by the slower spellings."""

    def __init__(self, variable: Variable) -> None:
        self.states = variable.states
        self.exact = {state.key: position for position, state in enumerate(self.states)}

    @cached_property
    def spelled(self) -> Index[int]:
        return Index((position, s.key, s.label, s.synonyms) for position, s in enumerate(self.states))

    def find(self, name: str) -> int | None:
        found = [self.exact[name]] if name in self.exact else self.spelled.find(name)
        return found[0] if len(found) == 1 else None


def _normalised(weights: list[float], variable: Variable) -> list[float]:
    total, count = sum(weights), len(variable.states)
    if len(weights) != count or not 0 < total < float("inf") or min(weights) < 0:
        raise InputError(_("Give {} weights, one for each value: none negative, and not all zero.", count))
    return [weight / total for weight in weights]


def share_in(text: str) -> float:
    number = float(text.rstrip("%").strip().replace(",", "."))
    return number / 100 if "%" in text else number
