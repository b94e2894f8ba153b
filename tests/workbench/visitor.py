"""A test client that fills in the forms of a page as a browser without JavaScript does."""

import html
import re
from dataclasses import dataclass, field
from html.parser import HTMLParser

from django.test import Client
from django.urls import reverse


@dataclass
class Form:
    action: str
    fields: list[dict] = field(default_factory=list)
    buttons: list[dict] = field(default_factory=list)


class Page(HTMLParser):
    def __init__(self, visitor, response):
        super().__init__()
        self.visitor, self.response, self.status = visitor, response, response.status_code
        self.url = response.wsgi_request.get_full_path()
        self.source = "" if response.streaming else response.content.decode()
        self.text = " ".join(html.unescape(re.sub(r"<[^>]*>", " ", self.source)).split())
        self.forms, self.labels, self.open, self.outside = [], {}, None, []
        self.feed(self.source)

    def handle_starttag(self, tag, attributes):
        attributes = {"text": "", **dict(attributes)}
        if tag == "form":
            self.forms.append(Form(attributes.get("action") or self.url))
            self.forms[-1].buttons += [each for each in self.outside if each["form"] == attributes.get("id")]
        elif tag == "button" and "form" in attributes:
            self.outside.append(attributes)
        elif tag in ("input", "textarea", "select"):
            self.forms[-1].fields.append(attributes)
        elif tag == "option" and ("selected" in attributes or "value" not in self.forms[-1].fields[-1]):
            self.forms[-1].fields[-1]["value"] = attributes["value"]
        elif tag == "button" and self.forms:
            self.forms[-1].buttons.append(attributes)
        elif tag == "label" and "for" in attributes:
            self.labels[attributes["for"]] = attributes
        if tag in ("button", "textarea", "label"):
            self.open = attributes

    def handle_endtag(self, tag):
        if tag == "textarea":
            self.open["value"] = self.open["text"].removeprefix("\n").replace("\n", "\r\n")
        if tag in ("button", "textarea", "label"):
            self.open = None

    def handle_data(self, data):
        if self.open is not None:
            self.open["text"] += data

    def field(self, label, number=0):
        """The field with this label, or else this name."""
        fields = [each for form in self.forms for each in form.fields]
        labelled = [each for each in fields if label in (each.get("aria-label"), self._label(each))]
        return (labelled or [each for each in fields if each.get("name") == label])[number]

    def _label(self, field):
        return self.labels.get(field.get("id"), {}).get("text", "").strip()

    def fill(self, label, value, number=0):
        chosen = self.field(label, number)
        if chosen.get("type") == "radio":
            for other in (each for form in self.forms for each in form.fields if each.get("name") == chosen["name"]):
                other.pop("checked", None)
                other.update({"checked": None} if other["value"] == value else {})
        elif chosen.get("type") == "checkbox":
            chosen.pop("checked", None)
            chosen.update({"checked": None} if value else {})
        else:
            chosen["value"] = value
        return self

    def press(self, label):
        form, button = next(
            (form, button)
            for form in self.forms
            for button in form.buttons
            if button.get("aria-label", button["text"].strip()).startswith(label)
        )
        data = {}
        for each in (*form.fields, button):
            ticked = each.get("type") in ("checkbox", "radio")
            if "name" in each and (not ticked or "checked" in each):
                value = each.get("value", "on" if ticked else "")
                data.setdefault(each["name"], []).extend(value if isinstance(value, list) else [value or ""])
        return Page(self.visitor, self.visitor.client.post(form.action, data, follow=True))

    def confirm(self):
        return self.press("Yes, go ahead")


class Visitor:
    def __init__(self, user=None):
        self.client = Client()
        if user:
            self.client.force_login(user)

    def open(self, name, base=None, /, **query):
        address = reverse(f"workbench:{name}", args=[base.slug] if base else [])
        return Page(self, self.client.get(address, query, follow=True))
