"""The charset that a request declares.

Django applies any codec that Python knows, such as `hex`, to the form and to the address too. It does so while it
builds the request, where no middleware can step in.
"""

import codecs
from wsgiref.types import WSGIEnvironment

from django.core.handlers.wsgi import WSGIRequest
from django.utils.http import parse_header_parameters

UNREADABLE = "telltale.unreadable"
# What a form may declare. Django fails on others, or decodes them to half characters that no database stores.
FORM_CHARSETS = {
    "application/x-www-form-urlencoded": ("utf-8",),
    "multipart/form-data": ("utf-8", "ascii", "iso8859-1", "cp1252"),
}


class Request(WSGIRequest):
    def __init__(self, environ: WSGIEnvironment) -> None:
        unreadable = {"CONTENT_TYPE": "", UNREADABLE: True}
        try:
            kind, parameters = parse_header_parameters(environ.get("CONTENT_TYPE", ""))
            charset = _standard_name(parameters.get("charset", ""))
        except (ValueError, TypeError):  # as Python's own parser fails on some continued parameters
            environ |= unreadable
        else:
            if charset and charset not in FORM_CHARSETS.get(kind, ()):
                environ |= unreadable if kind in FORM_CHARSETS else {"CONTENT_TYPE": kind}
        super().__init__(environ)
        if self.encoding:
            self.encoding = _standard_name(self.encoding)


def _standard_name(charset: str) -> str:
    """Empty for one that is unknown, which Django ignores."""
    try:
        return codecs.lookup(charset).name
    except LookupError:
        return ""
