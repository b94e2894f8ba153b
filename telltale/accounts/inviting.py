"""An invitation is an account without a password, and a link that sets one, once."""

import unicodedata
from collections.abc import Collection

from django.contrib.admin.models import ADDITION, CHANGE, LogEntry
from django.contrib.auth.models import User
from django.contrib.auth.tokens import default_token_generator
from django.contrib.contenttypes.models import ContentType
from django.db import transaction
from django.db.models import Q
from django.urls import reverse
from django.utils.http import urlsafe_base64_encode

from engine import InputError
from engine.messages import message as _
from knowledge import access
from knowledge.drafts import record
from knowledge.history import action
from knowledge.labels import TEAMS
from knowledge.models import KnowledgeBase


def namesake(name: str, but: str = "") -> User | None:
    """The account with this name, or else one whose name differs only in case or in how its letters are encoded."""

    def folded(text: str) -> str:
        return unicodedata.normalize("NFKC", unicodedata.normalize("NFKC", text).casefold())

    # SQLite knows the case of ASCII letters alone, so the names are compared here.
    others, wanted = User.objects.exclude(username=but), folded(name)
    alike = [each for each in others.values_list("username", flat=True) if folded(each) == wanted]
    return others.get(username=name if name in alike else alike[0]) if alike else None


@transaction.atomic
def invite(
    name: str, email: str, base: KnowledgeBase | None, roles: Collection[str], *, expert: bool = False, by: User
) -> User:
    """Make the account and add the roles, which are the names of KnowledgeBase's fields.

    An invitation that has not been taken up can be made again, which replaces its address and ends its link.
    """
    earlier = namesake(name)
    if earlier:
        _require_open_invitation(earlier, name, by)
    user = earlier or User(username=name)
    user.email = User.objects.normalize_email(email)
    user.is_staff = user.is_staff or (by.is_superuser and (expert or "editors" in roles))
    user.set_unusable_password()  # random each time, and a link is signed with it
    user.save()
    _log(user, by, CHANGE if earlier else ADDITION, "Invited.")
    if base and roles:
        for role in roles:
            getattr(base, role).add(user)
        record(base, by, action("member.add", name=user.username, teams=list(roles)))
    return user


def _require_open_invitation(user: User, name: str, by: User) -> None:
    waiting = user.is_active and user.last_login is None and not user.has_usable_password()
    if user.username == name and waiting and (by.is_superuser or _is_only_hers(user, by)):
        return
    if not by.is_superuser:
        raise InputError(_("That name is taken. Choose another, or if it is your colleague's, add them under Sharing."))
    if user.username != name:
        raise InputError(_("“{}” has an account, and this name is too like it. Choose another.", user.username))
    raise InputError(
        _("“{}” has an account already. Give it roles under a base's Sharing, or use “Reset a password”.", name)
    )


def _is_only_hers(user: User, editor: User) -> bool:
    """Whoever holds the link can become the user, so nobody else may have had a hand in the account."""
    log = LogEntry.objects.filter(content_type=ContentType.objects.get_for_model(User), object_id=str(user.pk))
    memberships = KnowledgeBase.objects.filter(Q(*((team, user) for team in TEAMS), _connector=Q.OR))
    elsewhere = memberships.exclude(pk__in=access.bases_for(editor, access.EDIT))
    invited_by_her = set(log.values_list("user", flat=True)) == {editor.pk}
    return invited_by_her and not (user.is_staff or user.is_superuser or elsewhere.exists())


def account_to_reset(name: str, by: User) -> User:
    """The old password works until the link of `joining_path` is used."""
    user = User.objects.filter(username=name, is_active=True).first()
    if user is None:
        raise InputError(_("No active account is named exactly “{}”. Look it up under All accounts.", name))
    _log(user, by, CHANGE, "Made a link that resets the password.")
    return user


def _log(user: User, by: User, kind: int, text: str) -> None:
    """The admin shows this as the account's history."""
    LogEntry.objects.log_actions(by.pk, User.objects.filter(pk=user.pk), kind, text)


def joining_path(user: User) -> str:
    return reverse(
        "join", args=[urlsafe_base64_encode(str(user.pk).encode()), default_token_generator.make_token(user)]
    )
