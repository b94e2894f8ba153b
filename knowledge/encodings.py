"""Naming a file's encoding, on a page or a command. An empty name means UTF-8, or what the file itself declares."""

from argparse import ArgumentParser

from django import forms
from django.utils.translation import gettext_lazy as _

# What spreadsheet programs write as plain "CSV" around the world. A command takes any name that Python knows.
ENCODINGS = {
    "": _("Unicode (UTF-8)"),
    "windows-1252": _("Western European (Windows-1252)"),
    "macintosh": _("Western European (Mac Roman)"),
    "cp850": _("Western European (DOS 850)"),
    "windows-1250": _("Central European (Windows-1250)"),
    "iso-8859-2": _("Central European (ISO 8859-2)"),
    "windows-1251": _("Cyrillic (Windows-1251)"),
    "koi8-r": _("Cyrillic (KOI8-R)"),
    "windows-1253": _("Greek (Windows-1253)"),
    "windows-1254": _("Turkish (Windows-1254)"),
    "windows-1255": _("Hebrew (Windows-1255)"),
    "windows-1256": _("Arabic (Windows-1256)"),
    "windows-1257": _("Baltic (Windows-1257)"),
    "windows-1258": _("Vietnamese (Windows-1258)"),
    "cp874": _("Thai (Windows-874)"),
    "gb18030": _("Simplified Chinese (GB 18030)"),
    "cp950": _("Traditional Chinese (Big5)"),
    "cp932": _("Japanese (Shift JIS)"),
    "cp949": _("Korean (Windows-949)"),
}


def encoding_field() -> forms.ChoiceField:
    help_text = _("Change it if the file is refused or its letters look wrong.")
    return forms.ChoiceField(label=_("Encoding"), choices=ENCODINGS, required=False, help_text=help_text)


def add_encoding_option(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--encoding", default="", metavar="NAME", help="of a text file that is not UTF-8, such as windows-1252"
    )
