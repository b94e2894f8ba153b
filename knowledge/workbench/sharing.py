"""Who can see a base, and who works on it."""

from django.contrib.auth.models import User
from django.db import transaction

from engine import InputError
from engine.messages import message as _
from knowledge.drafts import record
from knowledge.history import action
from knowledge.labels import TEAMS
from knowledge.models import Change, Content, KnowledgeBase


@transaction.atomic
def set_visibility(base: KnowledgeBase, user: User, visibility: str) -> None:
    if visibility not in KnowledgeBase.Visibility.values:
        raise InputError(_("Choose who can see the knowledge base."))
    if visibility != base.visibility:
        base.visibility = visibility
        base.save(update_fields=["visibility"])
        record(base, user, action("base.visibility", to=visibility))


@transaction.atomic
def add_member(base: KnowledgeBase, user: User, role: str, username: str) -> None:
    """Only a whole user name finds someone, so the page never shows who else has an account."""
    people = User.objects.filter(is_active=True, username__iexact=username.strip())
    member = people.filter(username=username.strip()).first() if len(people) > 1 else people.first()
    if role not in TEAMS or not member:
        raise InputError(_("Nobody signs in as “{}”. Ask for their exact user name.", username[:150]))
    getattr(base, role).add(member)
    record(base, user, action("member.add", name=member.username, teams=[role]))


@transaction.atomic
def remove_member(base: KnowledgeBase, user: User, role: str, username: str) -> None:
    KnowledgeBase.objects.select_for_update().get(pk=base.pk)
    member = getattr(base, role).filter(username=username).first() if role in TEAMS else None
    if not member:
        return
    if role == "editors" and base.editors.count() == 1 and not user.is_superuser:
        raise InputError(_("A knowledge base needs an editor. Add another before you leave."))
    getattr(base, role).remove(member)
    record(base, user, action("member.remove", name=username, team=role))


def may_delete(base: KnowledgeBase, user: User) -> bool:
    """A base that was ever published may hold other people's cases, so only an administrator deletes it."""
    return user.is_superuser or base.current_id is None


@transaction.atomic
def delete_base(base: KnowledgeBase) -> None:
    digests = {*base.versions.values_list("content", flat=True), *base.changes.values_list("before", flat=True)}
    base.delete()
    kept_by_history = Change.objects.filter(before__isnull=False).values("before")
    Content.objects.filter(pk__in=digests - {None}, versions=None).exclude(pk__in=kept_by_history).only("pk").delete()
