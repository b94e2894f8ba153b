"""XMLBIF 0.3."""

from xml.etree.ElementTree import Element

from engine.errors import InputError
from engine.formats.markup import parse_xml, text_of
from engine.formats.nodes import FileNode, NetworkFile
from engine.messages import message as _


def read(text: str) -> NetworkFile:
    root = parse_xml(text)
    for element in root.iter():
        element.tag = element.tag.rpartition("}")[2].upper()
    networks = list(root.iter("NETWORK"))
    if len(networks) != 1:
        raise InputError(_("The file holds {} NETWORK elements. Save one network as XMLBIF.", len(networks)))
    if networks[0].find("PROBABILITY") is not None:
        raise InputError(_("The file is XMLBIF 0.2, which cannot be read. Save it as XMLBIF 0.3 or BIF."))
    file = NetworkFile(text_of(networks[0], "NAME"))
    for variable in networks[0].findall("VARIABLE"):
        kind = variable.get("TYPE", "").lower()
        node = file.add(FileNode(text_of(variable, "NAME"), _texts(variable, "OUTCOME"), decision=kind == "decision"))
        node.unusable = "a utility node" if kind == "utility" else ""
    for definition in networks[0].findall("DEFINITION"):
        node = file.link(text_of(definition, "FOR"), _texts(definition, "GIVEN"))
        if file.needs_table(node):
            node.numbers = file.numbers(text_of(definition, "TABLE"), node.table_name())
    return file


def _texts(element: Element, tag: str) -> list[str]:
    return [(child.text or "").strip() for child in element.findall(tag)]
