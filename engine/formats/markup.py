"""XML, within limits."""

from xml.etree.ElementTree import Element, ParseError

from defusedxml import DefusedXmlException
from defusedxml.ElementTree import fromstring

from engine import limits
from engine.errors import InputError


def parse_xml(text: str) -> Element:
    limits.check_limit(text.count("<") + text.count("="), limits.MAX_XML_TAGS, "The file", "tags and attributes")
    try:
        root: Element = fromstring(text.lstrip())
    except ParseError as error:
        raise InputError(f"The file is not well-formed XML ({error}). Save it again from its tool.") from None
    except DefusedXmlException:
        raise InputError("The file defines XML entities, which are not read. Remove them.") from None
    return root


def text_of(element: Element, tag: str) -> str:
    return element.findtext(tag, "").strip()
