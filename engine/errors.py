"""The one kind of error that bad input raises, from a cell in a sheet to a table in a network."""

from collections.abc import Sequence
from typing import Any

from engine.messages import joined


class InputError(ValueError):
    """Input that cannot be used. Each problem names its place and the remedy."""

    def __init__(self, *problems: str) -> None:
        super().__init__(joined("\n", problems))
        self.problems = problems

    def __reduce__(self) -> tuple[Any, ...]:
        return InputError, self.problems


class UnknownName(InputError):
    """A finding, value or diagnosis that the model does not have."""

    def __init__(self, problem: str, name: str, nearest: Sequence[str] = ()) -> None:
        super().__init__(problem)
        self.name = name
        self.nearest = tuple(nearest)
