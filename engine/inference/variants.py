"""A diagnoser like another, for trying a change."""

from collections.abc import Mapping

from engine.arrays import Floats
from engine.inference.diagnoser import Diagnoser
from engine.model import Network


def variant(old: Diagnoser, network: Network | None = None, confusion: Mapping[str, Floats] | None = None) -> Diagnoser:
    """With the same roles, follow-ups, slip and temperature. It has only the confusion matrices that are given."""
    return Diagnoser(
        network or old.network,
        old.diagnoses,
        hidden=old.hidden,
        context=old.context,
        normal=old.normal,
        identifies=old.identifies,
        gates=old.gates,
        broader=old.follow_ups.hierarchy.parents,
        profiles=old.profiles,
        slip=old.slip,
        confusion=confusion,
        temperature=old.temperature,
        overlap=old.tempering.overlap,
    )
