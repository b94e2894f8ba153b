"""Network files of other modelling tools, in and out."""

from engine.formats.files import READERS, WRITERS, read_network, read_network_file, write_network_file
from engine.formats.foreign import foreign_kind, is_json
from engine.formats.markup import parse_xml
from engine.formats.nodes import FileNode, NetworkFile
from engine.formats.text import text_lines, whole_text
from engine.formats.xdsl import PARENT_ORDERS, NeedsParentOrder

__all__ = [
    "PARENT_ORDERS",
    "READERS",
    "WRITERS",
    "FileNode",
    "NeedsParentOrder",
    "NetworkFile",
    "foreign_kind",
    "is_json",
    "parse_xml",
    "read_network",
    "read_network_file",
    "text_lines",
    "whole_text",
    "write_network_file",
]
