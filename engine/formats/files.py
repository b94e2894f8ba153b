"""Reading and writing a network file in the format that its name gives."""

import math
import unicodedata
import warnings
from collections.abc import Callable
from os import PathLike
from pathlib import Path
from typing import BinaryIO

from engine import limits
from engine.errors import InputError
from engine.formats import bif, hugin, identifiers, netica, xdsl, xmlbif
from engine.formats.foreign import START, foreign_kind
from engine.formats.nodes import NetworkFile, resolve
from engine.formats.text import whole_text
from engine.messages import message as _
from engine.model import CausalTable, Network

READERS: dict[str, Callable[[str], NetworkFile]] = {
    ".bif": bif.read,
    ".bifxml": xmlbif.read,
    ".xmlbif": xmlbif.read,
    ".xml": xmlbif.read,
    ".xdsl": xdsl.read,
    ".net": hugin.read,
    ".dne": netica.read,
    ".dnet": netica.read,
}
# Each writer, and the names of states that its format can hold.
WRITERS = {
    ".bif": (bif.write, bif.STATE_NAMES),
    ".xdsl": (xdsl.write, identifiers.IDENTIFIER),
    ".net": (hugin.write, hugin.STATE_NAMES),
}


def read_network(path: str | PathLike[str], *, encoding: str = "", parent_order: str = "") -> Network:
    """The network in a file with an extension in `READERS`. What was left out or changed is named in a warning.

    `encoding` is for text that is not UTF-8. `parent_order` says which program made the tables of an .xdsl file that
    pyAgrum saved: "genie" or "pyagrum".
    """
    with Path(path).open("rb") as stream:
        file = read_network_file(stream, Path(path).name, encoding=encoding, parent_order=parent_order)
    for notice in file.notices:
        warnings.warn(notice, stacklevel=2)
    return file.network()


def read_network_file(stream: BinaryIO, name: str, *, encoding: str = "", parent_order: str = "") -> NetworkFile:
    """The network in `stream`, with the labels, marks and costs that it gives. `name` ends in the format."""
    reader = READERS.get(Path(name).suffix.lower())
    if reader is None:
        raise InputError(_("{} is not a network file. Use one of {}.", name, ", ".join(READERS)))
    limits.check_size(stream, limits.MAX_DOCUMENT_BYTES, name)
    text = unicodedata.normalize("NFC", whole_text(stream, name, encoding or None))
    if kind := foreign_kind(text):
        raise InputError(
            _("{} is {}, not a network. Use a network saved as one of {}.", name, kind, ", ".join(READERS))
        )
    if reader is xdsl.read or (reader is xmlbif.read and "<smile" in text[:START]):
        file = xdsl.read(text, parent_order)
    else:  # Weka and JavaBayes save XMLBIF as .bif.
        file = (xmlbif.read if reader is bif.read and text.lstrip().startswith("<") else reader)(text)
    identifiers.restore(file)
    resolve(file)
    return file


def write_network_file(file: NetworkFile, extension: str) -> tuple[str, list[str]]:
    """The text of a file with this `extension`, one of `WRITERS`, and notices of what its format could not hold."""
    writer, state_names = WRITERS[extension]
    file = identifiers.escaped(file, state_names)
    network = file.network()
    causal = {v.name for v in network if isinstance(v.table, CausalTable)}
    kept = {name for name in causal if extension == ".xdsl" and xdsl.stays_noisy_max(network, name)}
    entries = sum(math.prod(network.parent_sizes(v.name)) * len(v.states) for v in network if v.name not in kept)
    if entries > limits.MAX_PROBABILITIES:
        raise InputError(
            _("In full, the tables hold over {:,} numbers. Export a workbook or a bundle.", limits.MAX_PROBABILITIES)
        )
    if count := len(causal - kept):
        file.notices.append(_("Causal tables were written as full tables with the same numbers ({:,} in all).", count))
    if extension == ".xdsl" and any(len(variable.parents) > 1 for variable in network):
        file.notices.append(
            _("pyAgrum reads a GeNIe table's parents in the wrong order. Give it .bif or .net instead.")
        )
    return "".join(writer(file, network)), file.notices
