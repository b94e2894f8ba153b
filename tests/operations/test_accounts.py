"""Inviting never hands over an account that exists."""

import re

import pytest
from django.contrib.auth.models import User
from django.test import Client

PASSWORD = {"new_password1": "a long phrase", "new_password2": "a long phrase"}


def invite(client, name, **fields):
    reply = client.post("/accounts/invite/", {"name": name, **fields})
    return link_in(reply) if reply.status_code == 200 else None


def link_in(reply):
    return re.search(r'value="(http[^"]+)"', reply.text)[1]


def joins(link):
    client = Client()
    client.post(client.get(link, follow=True).request["PATH_INFO"], PASSWORD)
    return client if "_auth_user_id" in client.session else None


@pytest.fixture
def editor(client, base, make_user):
    client.force_login(make_user("eve", editor_of=base))
    return client


@pytest.mark.parametrize("name", ["łukász", "Łukász", "ŁUKÁSZ", "łuka\u0301sz", "łｕｋász"])
def test_a_name_that_is_taken_in_any_spelling_is_refused(admin_client, make_user, name):
    make_user("łukász", email="old@example.org")
    assert invite(admin_client, name, email="new@example.org") is None
    added = admin_client.post("/admin/auth/user/add/", {"username": name, "usable_password": "false"})
    assert "too like it" in added.text
    assert list(User.objects.filter(is_superuser=False).values_list("email", flat=True)) == ["old@example.org"]


def test_inviting_again_replaces_the_address_and_the_link(admin_client):
    first, second = (invite(admin_client, "ann", email="ann@exmaple.org") for _ in range(2))
    third = invite(admin_client, "ann", email="ann@example.org")
    assert invite(admin_client, "Ann") is None
    assert User.objects.get(username="ann").email == "ann@example.org"
    assert not joins(first) and not joins(second) and joins(third)
    assert invite(admin_client, "ann") is None


def test_a_reset_is_an_act_of_its_own(admin_client, make_user):
    ann = make_user("ann")
    assert admin_client.post("/accounts/reset/", {"name": "Ann"}).status_code == 422
    assert joins(link_in(admin_client.post("/accounts/reset/", {"name": "ann"})))
    assert "resets the password" in admin_client.get(f"/admin/auth/user/{ann.pk}/history/").text


def test_an_editor_invites_a_colleague_who_finds_the_base_and_is_no_expert(editor, base):
    fields = {"base": base.pk, "roles": ["editors"], "expert": "on"}
    first, second = invite(editor, "ann", **fields), invite(editor, "ann", **fields)
    assert not joins(first)
    ann = joins(second)
    assert 'href="/admin/"' in ann.get("/").text
    assert f"/admin/kb/{base.slug}/" in ann.get("/admin/").text
    assert [ann.get(f"/admin/{page}/").status_code for page in (f"kb/{base.slug}", "new", "auth/user")] == [
        200,
        403,
        403,
    ]


def test_an_editor_gains_no_power_over_other_accounts_or_bases(editor, base, admin_user, make_base, make_user):
    other, administrator = make_base(slug="other"), Client()
    administrator.force_login(admin_user)
    fields = {"base": base.pk, "roles": ["editors"]}
    make_user("old")
    waiting = invite(administrator, "waiting", base=base.pk, roles=["officials"])
    invite(editor, "shared", **fields)
    other.editors.add(User.objects.get(username="shared"))
    assert [invite(editor, name, **fields) for name in ("old", "waiting", "shared", "admin")] == [None] * 4
    assert invite(editor, "new", base=other.pk, roles=["editors"]) is None
    assert editor.post("/accounts/reset/", {"name": "old"}).status_code == 403
    assert joins(waiting)
