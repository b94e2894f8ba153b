"""The maths of Telltale, usable without Django."""

from engine.decisions import Interviewer
from engine.errors import InputError, UnknownName
from engine.formats import read_network
from engine.inference import Answers, Batch, Diagnoser, Explanation, Step
from engine.model import Explained, FullTable, Gate, Network, NoisyMax, SparseTable, Variable, from_henrion

__all__ = [
    "Answers",
    "Batch",
    "Diagnoser",
    "Explained",
    "Explanation",
    "FullTable",
    "Gate",
    "InputError",
    "Interviewer",
    "Network",
    "NoisyMax",
    "SparseTable",
    "Step",
    "UnknownName",
    "Variable",
    "from_henrion",
    "read_network",
]
