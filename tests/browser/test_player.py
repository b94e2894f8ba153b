"""The offline player is a second copy of the interview's logic, so it is held to the first."""

import json
import re
from html import unescape
from pathlib import Path
from urllib.parse import urlencode, urlsplit
from zlib import crc32

import numpy as np
import pytest
from django.contrib.staticfiles import finders

from diagnose import sessions
from diagnose.core.actions import act
from diagnose.core.assessment import Assessment
from diagnose.core.trail import Trail
from diagnose.core.verdict import VerdictCode, verdict_of
from diagnose.offline.guide import guide_of
from diagnose.offline.sent import SentAction
from knowledge import examples
from knowledge.versions import compiled
from pages.languages import speaking
from tests.offline.generated import generated

PLAYING = (Path(__file__).parent / "playing.js").read_text()
GENERATED = [*range(36), 41, 89, 165]  # In the last three, a figure can fall exactly on a threshold.


@pytest.fixture
def play(new_context):
    """play(version, count) gives interviews that the player has held."""
    page = new_context(timezone_id="UTC").new_page()

    def serve(route):
        path = urlsplit(route.request.url).path
        if path.startswith("/static/offline/player/"):
            return route.fulfill(path=finders.find(path.removeprefix("/static/")))
        return route.fulfill(body="", content_type="text/html")

    page.route("**/*", serve)
    page.goto("http://localhost/")

    def play(version, count, drawn=False):
        pack = re.search(r'<script id="pack".*?</script>', guide_of(version).page, re.DOTALL)[0]
        page.evaluate("pack => void (document.body.innerHTML = pack)", pack)
        return json.loads(
            page.evaluate(PLAYING, {"seed": crc32(version.base.slug.encode()), "count": count, "drawn": drawn})
        )

    return play


def same_numbers(version, interviews):
    """Replays each log as the server would, and gives the verdicts that came up."""
    base, verdicts = compiled(version), set()
    for interview in interviews:
        trail, session = Trail({}), interview["session"]
        for entry, played in zip(session["log"], interview["standings"], strict=True):
            trail, _changes = act(
                base, trail, [SentAction(**a).action() for a in entry["actions"]], entry["volunteered"]
            )
            now = Assessment(base, trail, session["group"])
            code, diagnoses, ask_more = verdict_of(now)[:3]
            where = f"{base.settings.name}: {trail}"
            assert np.abs(now.probabilities - played.pop("probabilities")).max() < 1e-9, where
            assert played == {
                "question": now.best_question,
                "stop": now.stop,
                "remaining": now.plan.remaining,
                "conflict": list(now.conflict),
                "verdict": [code, list(diagnoses), ask_more],
            }, where
            verdicts.add(code)
    return verdicts


def same_screens(client, version, interviews):
    for interview in interviews:
        session = sessions.start_session(version, group=interview["session"]["group"])
        root = session.get_absolute_url()
        for played in interview["requests"]:
            address = root + played["address"].removeprefix("#/")
            if played.get("fields") is None:
                reply = client.get(address, follow=True)
            else:
                form = urlencode([tuple(field) for field in played["fields"]])
                reply = client.post(address, form, "application/x-www-form-urlencoded", follow=True)
            online = re.search(r'<main id="main">(.*)<div id="connection"', reply.text, re.DOTALL)[1]
            where = f"{version.base.slug}: {[(each['address'], each.get('fields')) for each in interview['requests']]}"
            assert outline(played["html"], "#/") == outline(online, root), where
            assert played["url"].removeprefix("#/") == reply.wsgi_request.get_full_path().removeprefix(root), where


def outline(html, root):
    """What she reads, where the links lead, and what stands ticked, but for what belongs to the device or the site."""
    html = re.sub(
        r'<p class="small muted colophon">.*?</p>|<section class="card laboratory">.*?</section>', "", html, flags=re.S
    )
    html = re.sub(r'<p class="print-only.*?</p>', "", html)
    notices = re.findall(r'<p class="notice(?: info)?" role="status">(.*?)</p>', html)
    html = re.sub(r'<p class="notice(?: info)?" role="status">.*?</p>', "", html)
    links = re.findall(rf'href="{root}([^"]*)"', html)
    ticked = re.findall(r'value="([^"]*)"[^>]* (?:checked|aria-current)', html)
    bars = re.findall(r'<progress value="(\d+)"', html)
    text = [line for part in re.split(r"<[^>]+>", html) if (line := " ".join(unescape(part).split()))]
    return text, [unescape(notice) for notice in notices], links, ticked, bars


def test_generated_interviews_give_the_same_questions_stops_verdicts_and_probabilities(make_base, play):
    verdicts = set()
    for seed in GENERATED:
        version = make_base(generated(seed), f"generated-{seed}").current
        verdicts |= same_numbers(version, play(version, 60))
    assert verdicts == set(VerdictCode)


def test_generated_interviews_show_the_same_screens(make_base, play, client):
    for seed in GENERATED:
        version = make_base(generated(seed), f"generated-{seed}").current
        same_screens(client, version, play(version, 2, drawn=True))


@pytest.mark.parametrize("language", ["en", "de", "ar"])
def test_the_apples_are_the_same_offline(make_base, play, client, language):
    version = make_base(examples.read(examples.APPLE).document, "apple").current
    client.defaults["HTTP_ACCEPT_LANGUAGE"] = language
    with speaking(language):
        same_numbers(version, play(version, 30))
        same_screens(client, version, play(version, 3, drawn=True))
