"""A server's first account, made from a link in its log by someone who has no shell there."""

import secrets
from collections.abc import Callable
from datetime import timedelta

from django.contrib.auth.models import User
from django.db import transaction
from django.utils import timezone

from experiments.models import FirstAccountLink, Invitation

LIFE = timedelta(hours=24)


def issue() -> str | None:
    """A new link's secret, unless there is an account. Earlier links still work, since the log shows them too."""
    if User.objects.exists():
        return None
    secret = secrets.token_hex(24)
    FirstAccountLink.objects.create(digest=Invitation.digest_of(secret), expires_at=timezone.now() + LIFE)
    return secret


def is_open(digest: str) -> bool:
    links = FirstAccountLink.objects.filter(digest=digest, expires_at__gt=timezone.now())
    return links.exists() and not User.objects.exists()


@transaction.atomic
def claim(digest: str, make_account: Callable[[], User]) -> User | None:
    """The new superuser, or None if the link no longer works. It uses up every link."""
    _lock()
    if not is_open(digest):
        return None
    FirstAccountLink.objects.all().delete()
    user = make_account()
    user.is_superuser = True
    user.save(update_fields=["is_superuser"])
    return user


def _lock() -> None:
    """Otherwise two forms sent at once, with one link or with two, would both make a superuser."""
    list(FirstAccountLink.objects.select_for_update().order_by("pk"))
