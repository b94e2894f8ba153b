"""One stored session, changed through every interface in turn, against a fresh look at its answers."""

import re

import pytest
from django.test import Client
from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, invariant, rule, run_state_machine_as_test

from diagnose.console.buttons import order
from diagnose.core.assessment import Assessment
from diagnose.core.verdict import verdict_of
from diagnose.models import Session
from knowledge.versions import compiled
from tests.interview import model
from tests.interview.writes import replay

NUMBERS = {finding: number for number, finding in enumerate(model.VALUES, start=1)}
FINDINGS = list(model.VALUES)
SWAP = {"HX-Request": "true"}
headers = st.sampled_from([{}, SWAP])
replies = model.answers | model.answers | model.findings.map(lambda finding: (finding, ()))


def asked_on(page):
    found = re.search(r'<form method="post" action="[^"]*/q/(\d+)/"', page.text)
    return FINDINGS[int(found[1]) - 1] if found else None


def taken_back_on(page):
    found = re.search(r"taken back: ([^.]*)\.", page.text)
    return found[1].split(", ") if found else []


def form_for(values):
    return {"value": values} if values else {"skip": "1"}


def assert_same(reply, fresh):
    for rows, name, figure in (("differential", "diagnosis", "probability"), ("questions", "finding", "score")):
        assert {r[name]: r[figure] for r in reply[rows]} == pytest.approx({r[name]: r[figure] for r in fresh[rows]})
    assert (reply["stop"], reply["conflict"]) == (fresh["stop"], fresh["conflict"])


class Sessions(RuleBasedStateMachine):
    def __init__(self, base):
        super().__init__()
        self.base, self.client, self.model = compiled(base.current), Client(), model.Model()
        self.token = self.api("kb/rots/sessions")["token"]
        self.root = f"/s/{self.token}/"
        self.offered = [question["finding"] for question in self.api(f"sessions/{self.token}/answers")["questions"][:3]]

    def api(self, path, **body):
        response = self.client.post(f"/api/v1/{path}", body, content_type="application/json")
        assert response.status_code < 300, response.text
        return response.json()

    def post(self, path, form, headers=None):
        page = self.client.post(self.root + path, form, headers=headers, follow=True)
        assert page.status_code == 200
        return page

    def enter(self, finding, values, offered):
        return self.model.send(offered, **({"answers": {finding: values}} if values else {"skipped": [finding]}))

    def shown(self, finding):
        """Whether its address asks it. In a conflict, siblings that disagree leave that open to choice."""
        page = self.client.get(f"{self.root}q/{NUMBERS[finding]}/", follow=True)
        shown = asked_on(page) == finding
        assert shown == self.model.shows(finding) or self.model.contradicted
        assert shown != ("does not apply" in page.text)
        return shown

    @initialize(answers=st.lists(model.answers, min_size=3, max_size=6).map(dict))
    def begin(self, answers):
        self.by_the_api({"answers": answers})

    @rule(reply=replies, headers=headers)
    def in_the_interview(self, reply, headers):
        """To any question's address, so many of these forms are stale."""
        finding, values = reply
        lost = self.enter(finding, values, model.VALUES) if self.shown(finding) else []
        page = self.post(f"q/{NUMBERS[finding]}/", form_for(values), headers)
        assert taken_back_on(page) == lost
        if not self.model.contradicted:
            steps = re.findall(r'hx-get="[^"]*/q/(\d+)/"', page.text)
            assert all(map(self.model.shows, [asked_on(page), *(FINDINGS[int(number) - 1] for number in steps)]))

    @rule(headers=headers)
    def declining_the_late_group(self, headers):
        self.model.decline()
        assert taken_back_on(self.post(f"q/{NUMBERS['core']}/", {"skip": "group"}, headers)) == []

    @rule(answer=model.answers, headers=headers)
    def by_an_answer_button(self, answer, headers):
        lost = self.enter(*answer, self.offered)
        assert taken_back_on(self.post("console/", {"do": order("answered", *answer)}, headers)) == lost

    @rule(kind=st.sampled_from(["paused", "resumed", "skipped", "retracted"]), finding=model.findings, headers=headers)
    def by_another_button(self, kind, finding, headers):
        lost = self.model.send(self.offered, **{kind: [finding]})
        assert taken_back_on(self.post("console/", {"do": order(kind, finding)}, headers)) == lost

    @rule(opener=st.sampled_from(["rot", "mould", "texture", "core"]), headers=headers)
    def by_pausing_and_resuming(self, opener, headers):
        self.by_another_button("paused", opener, headers)
        self.equals_a_fresh_look()
        self.by_another_button("resumed", opener, headers)

    @rule(answers=st.lists(model.answers, min_size=1, max_size=3).map(dict), headers=headers)
    def by_typing(self, answers, headers):
        words = [{"yes": f, "no": f"no {f}"}.get(values[0], f"{f} {values[0]}") for f, values in answers.items()]
        lost = self.model.send(self.offered, answers={finding: values[:1] for finding, values in answers.items()})
        assert taken_back_on(self.post("console/", {"text": "; ".join(words)}, headers)) == lost

    @rule(reply=replies)
    def by_browsing(self, reply):
        lost = self.enter(*reply, self.offered)
        assert taken_back_on(self.post("console/browse/", {"finding": reply[0], **form_for(reply[1])})) == lost

    @rule(request=model.requests)
    def by_the_api(self, request):
        self.model.send(self.offered, **request)
        self.api(f"sessions/{self.token}/answers", **request)

    @invariant()
    def equals_a_fresh_look(self):
        expected = self.model
        if not expected.contradicted and (hidden := [f for f in FINDINGS if not expected.shows(f)]):
            stale = hidden[len(expected.values) % len(hidden)]
            assert "does not apply" in self.post(f"q/{NUMBERS[stale]}/", form_for(model.VALUES[stale][:1]), SWAP).text
        session = Session.objects.get(token=self.token)
        assert session.entries == replay(session).stored() == expected.entries

        reply = self.client.get(f"/api/v1/sessions/{self.token}").json()
        self.offered = [question["finding"] for question in reply["questions"][:3]]
        volunteered = [entry["finding"] for entry in reply["entries"] if entry["volunteered"]]
        skipped = [finding for finding in expected.values if finding not in expected.answers]
        step = self.api("kb/rots/step", answers=expected.answers, skipped=skipped, volunteered=volunteered)
        assert_same(reply, step)
        assert (reply["fit_score"], reply["suspect"]) == (pytest.approx(step["fit_score"]), step["suspect"])
        assert bool(step["conflict"]) == expected.contradicted

        verdict = self.client.get(self.root + "result/").context["screen"].verdict
        assert verdict[:2] == model.verdict_from(step, expected.answers, self.base.several)
        assert verdict == verdict_of(Assessment(self.base, replay(session)))

        token = self.api("kb/rots/sessions")["token"]
        anew = self.api(
            f"sessions/{token}/answers",
            answers=dict(sorted(expected.values.items())),
            skipped=[finding for finding, values in expected.values.items() if not values],
            paused=sorted(expected.paused),
        )
        assert_same(reply, anew)
        if anew["poor_fit"] == reply["poor_fit"]:  # the one figure that depends on what was asked and what was not
            assert verdict[:2] == model.verdict_from(anew, expected.answers, self.base.several)


@pytest.mark.parametrize("document", [model.one_diagnosis, model.several_causes])
def test_however_a_session_reached_its_answers_it_equals_a_fresh_look(make_base, document):
    base = make_base(document(), "rots")
    run_state_machine_as_test(lambda: Sessions(base), settings=settings(max_examples=10, stateful_step_count=13))
