"""An invitation is an account without a password, and a link that sets one, once."""

from collections.abc import Collection

from django.contrib.auth.models import User
from django.contrib.auth.tokens import default_token_generator
from django.db import transaction
from django.urls import reverse
from django.utils.http import urlsafe_base64_encode

from knowledge.drafts import record
from knowledge.history import action
from knowledge.models import KnowledgeBase


@transaction.atomic
def invite(
    name: str, email: str, base: KnowledgeBase | None, roles: Collection[str], *, expert: bool, by: User
) -> User:
    """Make the account if it is new, and add the roles. Roles are the names of KnowledgeBase's fields."""
    user = User.objects.filter(username__iexact=name).first() or User.objects.create_user(name, email)
    user.email = user.email or email
    user.is_staff = user.is_staff or expert or "editors" in roles
    user.save(update_fields=["email", "is_staff"])
    if base and roles:
        for role in roles:
            getattr(base, role).add(user)
        record(base, by, action("member.add", name=user.username, teams=list(roles)))
    return user


def joining_path(user: User) -> str:
    return reverse(
        "join", args=[urlsafe_base64_encode(str(user.pk).encode()), default_token_generator.make_token(user)]
    )
