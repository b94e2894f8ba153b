"""SDD's `Representation`: the labels, details and pictures of anything, in any number of languages."""

import base64
from collections.abc import Iterable, Mapping
from functools import partial
from xml.etree.ElementTree import Element

from engine import InputError
from engine.messages import message as _
from knowledge.core.languages import known_tag, primary
from knowledge.files.keys.markup import from_html
from knowledge.files.keys.matrix import Illustration, Omissions, Wording

LANGUAGE = "{http://www.w3.org/XML/1998/namespace}lang"
_PLACEHOLDERS = ("_", "null", "undefined")  # what Xper writes for an empty detail


def language_of(element: Element) -> str:
    """Blank if it has none, as a scientific name has."""
    tag = element.get(LANGUAGE, "")[:20]
    return (tag and (known_tag(tag) or known_tag(primary(tag)))) or ""


class Representations:
    def __init__(self, language: str, media: Mapping[str, Element], omissions: Omissions) -> None:
        self._language, self._media, self._omissions = language, media, omissions
        self._illustrations: dict[str, Illustration | None] = {}

    def of(self, element: Element) -> Wording:
        wording = self._texts(element.findall("Representation/Label"), element.findall("Representation/Detail"))
        wording.pictures = self.illustrations(element.findall("Representation/MediaObject"))
        return wording

    def text(self, element: Element) -> str:
        """Its markup should be escaped, but some files have it as elements."""
        inner = (f"<{each.tag}>{''.join(each.itertext())}</{each.tag}>{each.tail or ''}" for each in element)
        text = from_html((element.text or "") + "".join(inner))
        return "" if text == "_" or (element.tag != "Label" and text in _PLACEHOLDERS) else text

    def _texts(self, labels: list[Element], details: list[Element]) -> Wording:
        """What is missing in the key's own language is taken from the first other one."""
        by_language = {"": Wording()}
        for element in (*sorted(labels, key=lambda label: label.get("role", "Full") != "Full"), *details):
            if not (text := self.text(element)) or element.get("role") == "Sort":
                continue
            language = language_of(element)
            own = by_language.setdefault("" if primary(language) == primary(self._language) else language, Wording())
            if element.tag == "Detail":
                own.detail = f"{own.detail}\n{text}".strip()
            elif own.label:
                own.synonyms.append(text)
            else:
                own.label = text
        wording = by_language.pop("")
        wording.label = wording.label or next((each.label for each in by_language.values() if each.label), "")
        wording.detail = wording.detail or next((each.detail for each in by_language.values() if each.detail), "")
        wording.translations = by_language
        return wording

    def illustrations(self, references: Iterable[Element]) -> list[Illustration]:
        refs = [each.get("ref", "") for each in sorted(references, key=lambda each: each.get("role") != "Primary")]
        for ref in refs:
            if ref in self._media and ref not in self._illustrations:
                self._illustrations[ref] = self._illustration(self._media[ref])
        return [found for ref in refs if (found := self._illustrations.get(ref))]

    def _illustration(self, media: Element) -> Illustration | None:
        """Its label is made up by the program, so only a detail is a caption."""
        source, data = media.find("Source"), media.find("EncodedData")
        address = next((each.get("href", "") for each in (source, data) if each is not None), "") or media.get("id", "")
        if media.findtext("Type", "Image").strip().lower() not in ("image", "stillimage"):
            self._omissions.add(_("Media left out because they are not pictures"), address)
            return None
        caption = self._texts([], media.findall("Representation/Detail"))
        for each in (caption, *caption.translations.values()):
            each.label = each.detail
        rights = {each.get("role"): from_html(each.findtext("Label", "")) for each in media.findall("IPRStatements/*")}
        embedded = partial(_decoded, data.text) if data is not None and data.text else None
        return Illustration(address, caption, rights.get("Copyright", ""), rights.get("License", ""), embedded)


def _decoded(text: str) -> bytes:
    try:
        return base64.b64decode(text)
    except ValueError:
        raise InputError(_("The picture's data is damaged. Export the key again.")) from None
