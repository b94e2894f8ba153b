"""XML, within limits."""

from xml.etree.ElementTree import Element, ParseError

from defusedxml import DefusedXmlException
from defusedxml.ElementTree import fromstring

from engine import limits
from engine.errors import InputError
from engine.messages import message as _


def parse_xml(text: str, most_tags: int = limits.MAX_XML_TAGS) -> Element:
    limits.check_limit(text.count("<") + text.count("="), most_tags, "The file", "tags and attributes")
    try:
        return fromstring(text.lstrip())
    except ParseError as error:
        raise InputError(_("The file is not well-formed XML ({}). Save it again from its tool.", error)) from None
    except DefusedXmlException:
        raise InputError(_("The file defines XML entities, which are not read. Remove them.")) from None


def text_of(element: Element, tag: str) -> str:
    return element.findtext(tag, "").strip()
