"""The forms of a page, as a browser would send them."""

import re
from dataclasses import dataclass, field
from html.parser import HTMLParser
from urllib.parse import urljoin

from tests.site.institute import insider
from tests.site.routes import READABLE

ORIGIN = "http://testserver"


@dataclass
class Form:
    page: str
    action: str
    fields: dict = field(default_factory=dict)
    buttons: list = field(default_factory=list)  # what each adds to the fields
    ignoring: list = field(default_factory=list)  # those buttons that say that they do not save the fields
    typed: list = field(default_factory=list)  # the fields that take text, and count as work
    unguarded: bool = False
    needs_file: bool = False
    has_password: bool = False

    def kinds_of_button(self):
        """One of each, since a list has the same buttons in every row."""
        return {re.match(r"\W*\w*\W*[a-z_]*", str(button))[0]: button for button in self.buttons}.values()

    def send(self, client, more=(), follow=False, **headers):
        headers |= {"Origin": ORIGIN, "Referer": ORIGIN + self.page}
        return client.post(self.action, self.fields | dict(more), follow=follow, headers=headers)


class Parser(HTMLParser):
    def __init__(self, page):
        super().__init__()
        self.page, self.forms, self.form, self.select, self.area = page, [], None, None, None

    def handle_starttag(self, tag, attributes):
        given = dict(attributes)
        name, kind = given.get("name"), given.get("type")
        if tag == "form" and given.get("method") == "post":
            self.form = Form(self.page, urljoin(self.page, given.get("action", "")).split("#")[0])
            self.form.unguarded = "data-unguarded" in given
            self.forms.append(self.form)
        elif not self.form or "form" in given or "disabled" in given:
            return
        elif (tag == "button" and kind != "button") or kind == "submit":
            self.form.buttons.append({name: given.get("value", "")} if name else {})
            self.form.ignoring += self.form.buttons[-1:] * ("data-ignores-fields" in given)
        elif tag == "input" and name and kind != "file" and (kind not in ("checkbox", "radio") or "checked" in given):
            self.form.fields.setdefault(name, []).append(given.get("value") or ("on" if kind == "checkbox" else ""))
            self.form.has_password |= kind == "password"
        elif tag == "select":
            self.select = name
        elif tag == "option" and self.select and ("selected" in given or self.select not in self.form.fields):
            self.form.fields[self.select] = [given.get("value", "")]
        elif tag == "textarea":
            self.area, self.form.fields[name] = name, [""]

        if self.form and name and (tag == "textarea" or (tag == "input" and kind in (None, "text"))):
            self.form.typed += [name] * (not self.form.unguarded and not given.keys() & {"data-unguarded", "readonly"})

        if self.form and kind == "file" and "required" in given:
            self.form.needs_file = True

    def handle_data(self, data):
        if self.area:
            self.form.fields[self.area] = [data.removeprefix("\n")]

    def handle_endtag(self, tag):
        self.area = None
        self.select = None if tag == "select" else self.select
        self.form = None if tag == "form" else self.form


def forms_in(html, page):
    parser = Parser(page)
    parser.feed(html.decode())
    return parser.forms


def form_on(client, page, holding):
    """The first form of the page that has this field, or these words in its address."""
    forms = forms_in(client.get(page).content, page)
    return next(form for form in forms if holding in form.fields or holding in form.action)


def every_form(institute):
    """(visitor, form) for each form of the site, once."""
    seen = set()
    # The forms of a saved guide go to its player, and never to the site.
    for route in (route for route in READABLE if not route.template.startswith(("/api/", "/kb/{slug}/offline/"))):
        reply = institute.ask(insider(route), route)
        for form in forms_in(reply.content, route.address(institute.blanks)) if "text/html" in reply.type else ():
            if (shape := (form.action, tuple(form.fields), str(form.buttons[:1]))) not in seen:
                seen.add(shape)
                yield insider(route), form
