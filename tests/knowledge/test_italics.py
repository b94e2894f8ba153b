"""Italics are the only markup, and show only where HTML allows them."""

import re
from html import unescape

import pytest
from django.template import engines
from hypothesis import given
from hypothesis import strategies as st

from engine.messages import message, stored
from knowledge.core.italics import literal, marked, plain_text, styled

TEXTS = st.text("ab ×*\\<>&\"'/i.", max_size=20)


def rendered(source, **context):
    return engines["django"].from_string(source).render(context)


@pytest.mark.parametrize("text", ["5*3*2", "HLA-B*27 or B*57", "p < .05*", "**this**", "a * b * c"])
def test_other_stars_stay(text):
    assert rendered("{{ name }}", name=styled(text)) == text.replace("<", "&lt;")


@given(TEXTS)
def test_a_page_shows_the_plain_text_with_no_tag_but_italics(text):
    html = rendered("{{ name }}", name=styled(text))
    assert re.fullmatch(r"(?:[^<>\"']|<i>[^<>\"']+</i>)*", html)
    assert unescape(re.sub("</?i>", "", html)) == plain_text(text)


@given(st.lists(st.tuples(TEXTS, st.booleans()), max_size=4))
def test_marking_never_changes_the_words(parts):
    whole = "".join(text for text, _italic in parts)
    assert plain_text(marked(parts)) == plain_text(literal(whole)) == whole


def test_italics_are_dropped_where_html_has_no_markup():
    source = '<title>{{ n }}</title><a title="{{ n }}">{{ n }}</a><option>{{ n }}</option><text x="1">{{ n }}</text>'
    expected = (
        '<title>Poa L.</title><a title="Poa L."><i>Poa</i> L.</a><option>Poa L.</option><text x="1">Poa L.</text>'
    )
    assert rendered(source, n=styled("*Poa* L.")) == expected


def test_a_message_has_italics_on_a_page_and_is_stored_plain():
    text = message("{} or {}", styled("*Poa*"), "<i>")
    assert text == "Poa or <i>" and stored(text)["values"] == ["Poa", "<i>"]
    assert rendered("{{ text }}", text=text) == "<i>Poa</i> or &lt;i&gt;"
