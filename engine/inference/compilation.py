"""A network compiled for some diagnosis variables, shared by all Diagnosers that differ only in how people report."""

from weakref import WeakValueDictionary

from engine.arrays import Floats, frozen, retain_freed_memory
from engine.errors import InputError
from engine.inference.algorithm import Algorithm
from engine.inference.evidence_batch import EvidenceEncoder
from engine.inference.layout import ValueLayout
from engine.inference.observation import ObservationModel
from engine.inference.profiles.annotations import Ontology
from engine.inference.selection import choose
from engine.lazy import cached_property
from engine.messages import message as _
from engine.model import Network


class CompiledNetwork:
    def __init__(self, layout: ValueLayout, ontology: Ontology | None = None) -> None:
        retain_freed_memory()
        choice = choose(layout, ontology)
        self.layout, self._algorithm, self._structure = layout, choice.algorithm, choice.build()
        self.noiseless = self.algorithm(ObservationModel.noiseless(layout))
        if (beliefs := self.noiseless.infer({})) is None:
            raise InputError(_("The tables of this network leave no case possible. Make each of their rows sum to 1."))
        self.prior_beliefs = beliefs  # with no answers
        self.priors = frozen(beliefs.posteriors)

    def algorithm(self, observation: ObservationModel) -> Algorithm:
        return self._algorithm(self._structure, observation)

    @cached_property
    def overall(self) -> Floats:
        """The prior probability of each value of each finding."""
        return self.prior_beliefs.given(None)[: self.layout.value_count].clip(min=0)

    @cached_property
    def encoder(self) -> EvidenceEncoder:
        return EvidenceEncoder(self.layout)


# An entry holds its network, so the network's id cannot be reused while the entry lives.
_in_use: WeakValueDictionary[tuple[object, ...], CompiledNetwork] = WeakValueDictionary()


def compiled_network(
    network: Network, diagnoses: tuple[str, ...], hidden: tuple[str, ...], ontology: Ontology | None = None
) -> CompiledNetwork:
    key = (id(network), diagnoses, hidden, ontology)
    model = _in_use[key] = _in_use.get(key) or CompiledNetwork(ValueLayout(network, diagnoses, hidden), ontology)
    return model
