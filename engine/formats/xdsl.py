"""GeNIe's and SMILE's XDSL."""

import math
import re
from collections.abc import Iterator
from xml.etree.ElementTree import Element, SubElement, indent, tostring

import numpy as np

from engine.errors import InputError
from engine.formats.identifiers import identifiers
from engine.formats.markup import parse_xml, text_of
from engine.formats.nodes import FileNode, NetworkFile, distributions, numbers_in, numbers_text, range_names
from engine.messages import message as _
from engine.model import Network, NoisyMax

# Several readers silently drop noisy-MAX nodes, so such tables are written in full while that stays small.
MAX_EXPANDED_ENTRIES = 1 << 17
MAX_COST = 1e100  # so that a mean cannot overflow

_UNUSABLE = {
    "utility": "a utility node",
    "mau": "a utility node",
    "equation": "an equation node",
    "noisyadder": "a noisy-adder node",
}
_DIAGNOSTIC_TYPES = {"diagnosis": "target", "finding": "observation", "context": "observation"}

PARENT_ORDERS = ("genie", "pyagrum")
# What pyAgrum calls a network that it made or read from BIF. One from GeNIe keeps GeNIe's name.
_PYAGRUM_NAMES = frozenset({"", "unknown", "anonymousBN", "no_name", "unnamedBN"})
_GENIE_ID = re.compile(r"[^\W\d]\w*")


class NeedsParentOrder(InputError):
    """pyAgrum saved the file, and nothing in it says which program made its tables."""

    def __init__(self, variable: str) -> None:
        problem = _(
            "pyAgrum saved this file, and its tables, such as that of “{}”, can be read in two ways. ", variable
        )
        remedy = _(
            "Add --parent-order genie if pyAgrum opened it from a GeNIe file, and --parent-order pyagrum if not."
        )
        super().__init__(problem + remedy)


def read(text: str, parent_order: str = "") -> NetworkFile:
    if parent_order not in ("", *PARENT_ORDERS):
        raise InputError(_("“{}” is not an order of parents. Use genie or pyagrum.", parent_order))
    root = parse_xml(text)
    if root.tag != "smile":
        raise InputError(_("The file is not a GeNIe network: it does not start with <smile>. Save it as .xdsl."))
    file, elements = NetworkFile(root.get("id", "")), root.findall("nodes/*")
    marked = any(element.get("diagtype") == "observation" for element in elements)
    for element in elements:
        _mark(file.add(_node(element)), element, marked)
    for element in elements:
        if file.needs_table(node := file.nodes[element.attrib["id"]]):
            _table(file, node, element)
    for element in root.findall("observationcost/node"):
        _cost(file.node(element.get("id", "")), element)
    for genie in root.findall("extensions/genie"):
        file.name, file.comment = genie.get("name", file.name), _prose(genie, "comment")
        _describe(file, genie)
    by_pyagrum = any(genie.get("app", "").startswith("aGrUM") for genie in root.findall("extensions/genie"))
    if parent_order == "pyagrum" or (by_pyagrum and not parent_order):
        _reverse_parents(file, sure=bool(parent_order) or _never_in_genie(file, root.get("id", "")))
    return file


def _node(element: Element) -> FileNode:
    name, states = element.get("id", ""), [state.get("id", "") for state in element.findall("state")]
    if element.get("dynamic", "normal") != "normal":
        raise InputError(_("“{}” is part of a dynamic network. Unroll the network in GeNIe, and save that.", name))
    node = FileNode(name, states, text_of(element, "parents").split(), decision=element.tag == "decision")
    if element.tag not in ("cpt", "deterministic", "noisymax", "decision"):
        node.unusable = _UNUSABLE.get(element.tag, _("a node of the kind “{}”", element.tag))
    node.kept = text_of(element, "property[@id='telltale']")
    node.levels = numbers_in(text_of(element, "intervals"), _("The intervals of “{}”", name)).tolist()
    if node.levels and not (states and all(states)):
        node.states = range_names(node.levels)
    return node


def _mark(node: FileNode, element: Element, marked: bool) -> None:
    """Where a file marks its observations, what is left unmarked is auxiliary."""
    states = dict(zip(node.states, element.findall("state"), strict=False))
    faults = {name for name, state in states.items() if state.get("fault") == "true"}
    if element.get("diagtype") in ("target", "fault"):
        node.role, node.normal = "diagnosis", [name for name in states if faults and name not in faults]
    else:
        node.role = "hidden" if marked and element.get("diagtype") != "observation" else ""
        node.normal = [name for name, state in states.items() if state.get("default") == "true"]
    for part in element.findall("obscost"):
        _cost(node, part)


def _cost(node: FileNode, part: Element) -> None:
    """A cost that depends on other nodes is taken at its mean."""
    costs = numbers_in(text_of(part, "costs") or part.text or "", _("The cost of “{}”", node.name))
    node.cost = float(costs.mean()) if costs.size and ((costs >= 0) & (costs < MAX_COST)).all() else 0.0


def _table(file: NetworkFile, node: FileNode, element: Element) -> None:
    if element.tag == "cpt":
        node.numbers = file.numbers(text_of(element, "probabilities"), node.table_name())
    elif element.tag == "deterministic":
        node.numbers = file.certain_table(node, text_of(element, "resultingstates").split())
    elif element.tag == "noisymax":
        node.table = _noisy_max(file, node, element)


def _noisy_max(file: NetworkFile, node: FileNode, element: Element) -> NoisyMax:
    """The rows hold Díez's parameters, each parent's in the order that `strengths` gives, and last the leak."""
    place, sizes = _("The noisy-MAX of “{}”", node.name), [len(file.node(parent).states) for parent in node.parents]
    orders, rows = (numbers_in(text_of(element, tag), place) for tag in ("strengths", "parameters"))
    if orders.size != sum(sizes) or rows.size != (sum(sizes) + 1) * len(node.states):
        raise InputError(
            _("{} needs a strength and a row for each state of each parent, and a leak. Correct it.", place)
        )
    rows = distributions(rows.reshape(-1, len(node.states)), lambda row: _("row {} of “{}”", row + 1, node.name))
    ends = np.cumsum(sizes, dtype=np.intp)
    ranks, ranked = np.split(orders, ends)[:-1], np.split(rows, ends)[:-1]
    if any(sorted(rank) != list(range(len(rank))) for rank in ranks):
        raise InputError(_("{} must rank each state of a parent once in <strengths>. Correct it.", place))
    strengths = [own[np.argsort(rank)] for own, rank in zip(ranked, ranks, strict=True)]
    return NoisyMax(tuple(strengths), rows[-1], tuple(reversed(range(len(node.states)))))


def _reverse_parents(file: NetworkFile, *, sure: bool) -> None:
    """pyAgrum (1.13 to 3.3 at least) varies the first parent fastest, where GeNIe varies the last.

    It misreads a GeNIe file in the same way, so one that it opened and saved is still in GeNIe's order.
    """
    affected = [node for node in file.nodes.values() if _order_matters(file, node)]
    if affected and not sure:
        raise NeedsParentOrder(affected[0].name)
    if affected:
        file.notices.append(_("pyAgrum wrote this file, so its tables were read in pyAgrum's order of parents."))
    for node in affected:
        node.parents.reverse()


def _order_matters(file: NetworkFile, node: FileNode) -> bool:
    if len(node.parents) < 2 or node.numbers is None or node.numbers.size != math.prod(shape := file.shape(node)):
        return False
    *sizes, states = shape
    other = node.numbers.reshape(*reversed(sizes), states).transpose(*reversed(range(len(sizes))), len(sizes))
    return not np.array_equal(other, node.numbers.reshape(shape))


def _never_in_genie(file: NetworkFile, name: str) -> bool:
    """The file's markup is the same either way, but some names cannot have come from GeNIe."""
    return name in _PYAGRUM_NAMES or not all(map(_GENIE_ID.fullmatch, file.nodes))


def _describe(file: NetworkFile, genie: Element) -> None:
    """Submodels only arrange the drawing. Their names become groups."""
    for holder in (genie, *genie.iter("submodel")):
        group = "" if holder is genie else text_of(holder, "name") or holder.get("id", "")
        for element in holder.findall("node"):
            if node := file.nodes.get(element.get("id", "")):
                node.label, node.comment, node.group = text_of(element, "name"), _prose(element, "comment"), group
                node.question = _prose(element, "question")


def _prose(element: Element, tag: str) -> str:
    return text_of(element, tag).replace("\\n", "\n")


def write(file: NetworkFile, network: Network) -> Iterator[str]:
    root = Element("smile", version="1.0", id=identifiers([file.name])[file.name], numsamples="10000")
    nodes = SubElement(root, "nodes")
    for name in network.order:
        nodes.append(_element(file.nodes[name], network))
    genie = SubElement(SubElement(root, "extensions"), "genie", version="1.0", app="Telltale", name=file.name)
    for node, (x, y) in zip(file.nodes.values(), file.places(network), strict=True):
        drawn = SubElement(genie, "node", id=node.name)
        SubElement(drawn, "name").text = node.name
        SubElement(drawn, "interior", color="e5f6f7")
        SubElement(drawn, "outline", color="000080")
        SubElement(drawn, "font", color="000000", name="Arial", size="8")
        SubElement(drawn, "position").text = f"{x} {y} {x + 100} {y + 40}"
    indent(root)
    yield '<?xml version="1.0" encoding="UTF-8"?>\n'
    yield re.sub(r"[\x00-\x08\x0b-\x1f\ufffe\uffff]", "", tostring(root, "unicode")) + "\n"


def stays_noisy_max(network: Network, name: str) -> bool:
    """GeNIe's noisy-MAX needs the weakest state last, and a state of each parent that does nothing."""
    table = network[name].table
    return (
        isinstance(table, NoisyMax)
        and math.prod(network.parent_sizes(name)) * len(table.order) > MAX_EXPANDED_ENTRIES
        and table.order == tuple(reversed(range(len(table.order))))
        and all((strength[:, -1] == 1).any() for strength in table.strengths)
    )


def _element(node: FileNode, network: Network) -> Element:
    noisy = node.table if isinstance(node.table, NoisyMax) and stays_noisy_max(network, node.name) else None
    element = Element("noisymax" if noisy else "cpt", id=node.name)
    if node.role in _DIAGNOSTIC_TYPES:
        element.attrib |= {"diagtype": _DIAGNOSTIC_TYPES[node.role], "ranked": "true"}
    for state in node.states:
        fault = node.role == "diagnosis" and state not in node.normal
        SubElement(element, "state", {"id": state} | ({"fault": "true"} if fault else {}))
    if node.parents:
        SubElement(element, "parents").text = " ".join(node.parents)
    if noisy:
        orders = [np.argsort(strength[:, -1], kind="stable") for strength in noisy.strengths]
        rows = [strength[order] for strength, order in zip(noisy.strengths, orders, strict=True)]
        SubElement(element, "strengths").text = " ".join(map(str, np.concatenate(orders)))
        SubElement(element, "parameters").text = numbers_text(np.vstack([*rows, noisy.leak]))
    else:
        SubElement(element, "probabilities").text = numbers_text(network.dense(node.name))
    SubElement(element, "property", id="telltale").text = node.kept
    return element
