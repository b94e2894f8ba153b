"""The template engine. Names bring their italics into any template; here they lose them where HTML has no markup."""

import re
from typing import Any

from django.http import HttpRequest
from django.template.backends import django as backend
from django.utils.safestring import SafeString

# No text can hold these tags or a bare quotation mark, since it is escaped.
_ITALIC = re.compile(r"</?i>")
_ATTRIBUTE = re.compile(r'="[^"]*"')
_TEXT_ONLY = re.compile(r"<(?:title|option|textarea|text)\b[^>]*>(?:[^<]+|</?i>)*")


def without_stray_italics(html: str) -> str:
    if "<i>" not in html:
        return html
    for place in (_ATTRIBUTE, _TEXT_ONLY):
        html = place.sub(lambda found: _ITALIC.sub("", found[0]), html)
    return html


class Template(backend.Template):
    def render(self, context: Any = None, request: HttpRequest | None = None) -> SafeString:
        rendered = super().render(context, request)
        return SafeString(without_stray_italics(rendered)) if self.is_html else rendered

    @property
    def is_html(self) -> bool:
        return not str(self.origin.template_name).endswith(".txt")


class Templates(backend.DjangoTemplates):
    def from_string(self, template_code: str) -> Template:
        return Template(super().from_string(template_code).template, self)

    def get_template(self, template_name: str) -> Template:
        return Template(super().get_template(template_name).template, self)
