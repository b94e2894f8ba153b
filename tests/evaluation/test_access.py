"""Every evaluator's address, as the base's evaluator, as colleagues in other roles, and as outsiders."""

import re

import pytest
from django.test import Client

from evaluation.models import Comparison, Run
from evaluation.studies.conduct import open_assignment
from evaluation.urls import for_evaluators
from tests.evaluation.making import play, small_study

ROUTES = [str(pattern.pattern) for pattern in for_evaluators]
POSTED = ("delete/", "repeat/", "remove/", "draft/", "/study/")


def addresses(base, slug):
    options = {"source": {"kind": "sessions"}, "versions": [1]}
    study = small_study(base, 1, 2)
    look = study.participants.get().assignments.first()
    numbers = {
        "sessions": open_assignment(look).pk,
        "runs": Run.objects.create(base=base, title="Run", options=options).pk,
        "comparisons": Comparison.objects.create(base=base, version=base.current, title="Comparison", slip=0).pk,
        "studies": study.pk,
    }
    filled = [re.sub(r"(\w+)/<int:number>", lambda m: f"{m[1]}/{numbers[m[1]]}", route) for route in ROUTES]
    filled = [route.replace("<int:row>", str(look.specimen_id)) for route in filled]
    return [f"/kb/{slug}/evaluation/{route.replace('<slug:extension>', 'csv')}" for route in filled]


def status(client, address):
    return (client.post if address.endswith(POSTED) else client.get)(address).status_code


def test_an_evaluator_opens_everything(eve, base):
    assert {status(eve, address) for address in addresses(base, "moulds")} == {200, 302, 422}


@pytest.mark.parametrize("role", ["editor_of", "official_of", "evaluator_of"])
def test_other_roles_and_other_bases_evaluators_are_refused(client, base, make_base, make_user, role):
    client.force_login(make_user("other", **{role: make_base(slug="other") if role == "evaluator_of" else base}))
    assert {status(client, address) for address in addresses(base, "moulds")} == {403}


def test_visitors_are_asked_to_sign_in(base):
    for address in addresses(base, "moulds"):
        send = Client().post if address.endswith(POSTED) else Client().get
        assert send(address).url.startswith("/accounts/login/")


def test_another_bases_things_are_not_reached_through_ones_own(eve, make_base):
    theirs = [address for address in addresses(make_base(slug="other"), "moulds") if re.search(r"/\d+/", address)]
    assert {status(eve, address) for address in theirs} == {404}


def test_the_list_holds_only_assigned_bases(eve, base, make_base):
    make_base(slug="other")
    play(base, [])
    play(base, [], purpose="preview")
    assert [(each.slug, each.used) for each in eve.get("/evaluation/").context["page"]] == [("moulds", 1)]
