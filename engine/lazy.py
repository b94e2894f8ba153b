"""Attributes that are worked out when they are first read."""

import functools
from typing import TYPE_CHECKING, Any

__all__ = ["cached_property"]


class _Unlocked(functools.cached_property):
    """As from Python 3.12 on: threads that read it at the same moment may each work it out.

    3.11 has one lock for all instances of a class, so one visitor's slow inference would hold up everyone else's.
    """

    def __get__(self, instance: Any, owner: type | None = None) -> Any:
        if instance is None:
            return self
        value = instance.__dict__[self.attrname] = self.func(instance)
        return value


if TYPE_CHECKING:  # Type checkers know the original by its name.
    from functools import cached_property
else:
    cached_property = _Unlocked
