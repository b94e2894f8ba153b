"""What became of the records that a source sent."""

from dataclasses import dataclass, field
from typing import Any

from engine import InputError
from engine.messages import message as _

MAX_LISTED = 1000  # of each kind of remark; the counts go on


@dataclass
class Receipt:
    added: int = 0
    replaced: int = 0
    unchanged: int = 0
    rejected: int = 0
    rejections: list[str] = field(default_factory=list)  # each names its row and the reason
    notices: list[str] = field(default_factory=list)  # what the table reader passed over
    dropped_columns: list[str] = field(default_factory=list)
    unknown: dict[str, int] = field(default_factory=dict)  # a word that was not understood, and in how many records
    unfinished: bool = False  # the counts are of a part of the file, and a notice says why

    def __post_init__(self) -> None:
        self.unknown = dict(self.unknown)

    def stored(self) -> dict[str, Any]:
        """What `Receipt(**…)` reads back. The remarks are pairs, since a key in JSON could not keep its code."""
        return vars(self) | {"unknown": list(self.unknown.items())}

    @property
    def accepted(self) -> int:
        return self.added + self.replaced + self.unchanged

    @property
    def remarks(self) -> list[tuple[str, int]]:
        """What was not understood, commonest first."""
        return sorted(self.unknown.items(), key=lambda remark: -remark[1])

    def reject(self, place: str, reason: InputError) -> None:
        self.rejected += 1
        if len(self.rejections) < MAX_LISTED:
            self.rejections.append(_("{}: {}", place, reason))

    def note_unknown(self, remark: str) -> None:
        if remark in self.unknown or len(self.unknown) < MAX_LISTED:
            self.unknown[remark] = self.unknown.get(remark, 0) + 1

    def note_dropped(self, columns: list[str]) -> None:
        self.dropped_columns = list(dict.fromkeys(self.dropped_columns + columns))[:MAX_LISTED]
