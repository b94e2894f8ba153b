"""A network compiled for some diagnosis variables, shared by all Diagnosers that differ only in how people report."""

from functools import cached_property
from weakref import WeakValueDictionary

from engine.arrays import Floats, frozen, retain_freed_memory
from engine.errors import InputError
from engine.inference.beliefs import Method
from engine.inference.cases import Coder
from engine.inference.layout import Layout
from engine.inference.reporting import Reporting
from engine.inference.selection import choose
from engine.messages import message as _
from engine.model import Network


class Model:
    def __init__(self, layout: Layout) -> None:
        retain_freed_memory()
        choice = choose(layout)
        self.layout, self._method, self._structure = layout, choice.method, choice.build()
        self.faithful = self.method(Reporting.faithful(layout))
        if (beliefs := self.faithful.believe({})) is None:
            raise InputError(_("The tables of this network leave no case possible. Make each of their rows sum to 1."))
        self.unasked = beliefs  # with no answers
        self.priors = frozen(beliefs.posteriors)

    def method(self, reporting: Reporting) -> Method:
        return self._method(self._structure, reporting)

    @cached_property
    def overall(self) -> Floats:
        """The prior probability of each value of each finding."""
        return self.unasked.given(None)[: self.layout.value_count].clip(min=0)

    @cached_property
    def coder(self) -> Coder:
        return Coder(self.layout)


# A model holds its network, so the network's id cannot be reused while the entry lives.
_in_use: WeakValueDictionary[tuple[object, ...], Model] = WeakValueDictionary()


def model_of(network: Network, diagnoses: tuple[str, ...], hidden: tuple[str, ...]) -> Model:
    key = (id(network), diagnoses, hidden)
    model = _in_use[key] = _in_use.get(key) or Model(Layout(network, diagnoses, hidden))
    return model
