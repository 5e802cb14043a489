"""What the commands of both apps build on."""

from typing import Any

from django.contrib.auth.models import User
from django.core.exceptions import PermissionDenied
from django.core.management.base import BaseCommand, CommandError

from experiments.errors import CredenceError


class CredenceCommand(BaseCommand):
    """A CredenceError ends the command with its message and a non-zero exit."""

    failure = "{error}"

    def execute(self, *args: Any, **options: Any) -> Any:
        try:
            return super().execute(*args, **options)
        except (CredenceError, PermissionDenied) as error:
            raise CommandError(self.explain(error, options)) from None

    def explain(self, error: Exception, options: dict[str, Any]) -> str:
        return self.failure.format(error=error)


def find_account(username: str) -> User:
    if user := User.objects.filter(username=username).first():
        return user
    raise CredenceError(f"There is no account {username}. The command createsuperuser makes one.")
