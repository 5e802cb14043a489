"""Usernames that too many wrong passwords have locked."""

from typing import Any

from axes.models import AccessAttempt
from axes.utils import reset
from django.conf import settings
from django.db.models import Sum
from django.utils import timezone


def locked_usernames() -> set[str]:
    recent = AccessAttempt.objects.filter(attempt_time__gte=timezone.now() - settings.AXES_COOLOFF_TIME)
    failures = recent.values_list("username").annotate(Sum("failures_since_start"))
    return {username for username, count in failures if count >= settings.AXES_FAILURE_LIMIT}


def unlock(user: Any) -> None:
    reset(username=user.get_username())


class UnlockOnNewPassword:
    """It refuses nothing. Django tells validators of each new password, whether a page or a command set it."""

    def validate(self, password: str, user: Any = None) -> None:
        pass

    def get_help_text(self) -> str:
        return "Setting a password also unlocks the account."

    def password_changed(self, password: str, user: Any) -> None:
        unlock(user)
