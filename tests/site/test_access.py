"""Every route, asked by every kind of visitor."""

import re
from collections import defaultdict
from urllib.parse import urlsplit

import pytest
from django.urls import URLResolver, get_resolver, resolve

from knowledge.models import KnowledgeBase
from tests.site import world
from tests.site.institute import OTHER_SLUG, SLUG, assert_none, insider, is_refusal
from tests.site.routes import ANYONE, API, MEMBERS, PAGES, ROUTES, SIGNED_IN, SOURCE, VISITORS, Route

pytestmark = pytest.mark.django_db

OUTSIDERS = ("anonymous", "user", "stranger")
METHODS = {"GET", "POST", "PUT", "PATCH", "DELETE"}


def patterns(within, prefix=""):
    for each in within:
        route = prefix + str(each.pattern).removeprefix("^")
        yield from patterns(each.url_patterns, route) if isinstance(each, URLResolver) else [route]


def pattern_of(route, institute):
    return resolve(urlsplit(route.address(institute.blanks)).path).route


def faults(institute, route, visitor, allowed):
    reply = institute.ask(visitor, route)
    # The stock admin sends someone who asks for a row that is not theirs back to its front page.
    refused = is_refusal(reply) or (reply.location == "/admin/" and route.template.endswith(("history/", "delete/")))
    if reply.status >= 500 or reply.status == 405:
        yield f"{route} gives {visitor} {reply.status}"
    elif refused == (visitor in allowed):
        yield f"{route} {'keeps out' if refused else 'lets in'} {visitor} ({reply.status} {reply.location})"
    elif refused and any(sql.startswith(("INSERT", "UPDATE", "DELETE")) for sql in reply.queries):
        yield f"{route} refuses {visitor}, yet writes"
    elif not refused and reply.status >= 400 and (route.method == "GET" or route in API):
        yield f"{route} does not work for {visitor} ({reply.status} {reply.content[:100]})"


def test_every_route_has_a_rule_and_every_rule_a_route(institute):
    assert {pattern_of(route, institute) for route in ROUTES} == set(patterns(get_resolver().url_patterns))


def test_a_method_without_a_rule_is_not_taken(institute):
    stated, examples = defaultdict(set), {}
    for route in (route for route in (*PAGES, *API) if route.allowed and route.template not in ANY_METHOD):
        stated[pattern_of(route, institute)].add(route.method)
        examples[pattern_of(route, institute)] = route
    unstated = [examples[name]._replace(method=m, body=None) for name in stated for m in METHODS - stated[name]]
    assert_none(str(route) for route in unstated if institute.ask(insider(route), route).status != 405)


# The libraries' own views, which treat PUT as POST or ignore the method.
ANY_METHOD = ("/accounts/", "/accounts/login/", "/accounts/join/{invitation}/", "/api/v1/docs", "/api/v1/openapi.json")


@pytest.mark.parametrize("visitor", VISITORS)
def test_a_private_base_lets_in_just_those_whom_the_rules_name(institute, visitor):
    assert_none(fault for route in ROUTES for fault in faults(institute, route, visitor, route.allowed))


def test_the_key_of_a_source_sends_records_and_does_nothing_else(institute):
    guarded = [route for route in API if route.allowed != ANYONE]
    assert_none(fault for route in guarded for fault in faults(institute, route, "source", route.allowed))


@pytest.mark.parametrize(("visibility", "viewers"), [("public", ANYONE), ("signed-in", SIGNED_IN)])
def test_opening_a_base_opens_only_what_all_its_members_could_use(institute, visibility, viewers):
    KnowledgeBase.objects.filter(slug=SLUG).update(visibility=visibility)
    found = [
        fault
        for route in (route for route in (*PAGES, *API) if route.allowed < SIGNED_IN or route.allowed == SOURCE)
        for visitor in ("anonymous", "stranger")
        for fault in faults(institute, route, visitor, viewers if route.allowed == MEMBERS else route.allowed)
    ]
    assert_none(found)


def test_nothing_is_found_under_another_base(institute):
    institute.other.editors.add(institute.users["editor"])
    institute.other.evaluators.add(institute.users["evaluator"])
    institute.other.officials.add(institute.users["owner"])
    owned = [r for r in ROUTES if re.search(r"\{slug\}[^?]*(\{|\?export)", r.template) or r.allowed == SOURCE]
    assert len(owned) > 30
    assert_none(str(r) for r in owned if not is_refusal(institute.ask(insider(r), r, slug=OTHER_SLUG)))


def test_a_photo_is_not_found_under_another_case_or_study(institute):
    more = world.add_case(institute.base, institute.users["owner"]) | world.add_study(institute.base, None)
    more |= world.add_request(institute.base, institute.users["owner"])
    others = {name: more[name] for name in ("case", "expert", "study_token", "asked", "enquiry")}
    routes = [route for route in ROUTES if re.search(r"photo\}|\{specimen\}", route.template)]
    assert len(routes) > 6
    assert_none(str(r) for r in routes if not is_refusal(institute.ask(insider(r), r, **others)))


@pytest.mark.parametrize("visitor", OUTSIDERS)
def test_no_page_names_a_private_base_to_an_outsider(institute, visitor):
    """Secret addresses are left out: whoever holds one was given it."""
    lists = [route for route in ROUTES if route.method == "GET" and "{" not in route.template]
    named = {str(r) for r in lists if re.search(f"{SLUG}|Secret", str(institute.ask(visitor, r).content))}
    assert named == set()
    assert SLUG in str(institute.ask("editor", Route("GET", "/", ANYONE)).content)
