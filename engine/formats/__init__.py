"""Network files of other modelling tools, in and out."""

from engine.formats.files import READERS, WRITERS, read_network, read_network_file, write_network_file
from engine.formats.nodes import FileNode, NetworkFile
from engine.formats.text import text_lines

__all__ = [
    "READERS",
    "WRITERS",
    "FileNode",
    "NetworkFile",
    "read_network",
    "read_network_file",
    "text_lines",
    "write_network_file",
]
