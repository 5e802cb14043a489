from typing import Any

from django.core.management.base import CommandError, CommandParser

from experiments.management.base import CredenceCommand, find_account
from experiments.models import ApiToken


class Command(CredenceCommand):
    help = "Makes an API token for an account and prints it, once, as the last line."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("username")
        parser.add_argument("--name", default="", help="What the token is for, such as 'laptop'.")
        parser.add_argument("--replace", action="store_true", help="Revoke the account's other tokens.")

    def handle(self, *args: Any, username: str, name: str, replace: bool, **options: Any) -> None:
        user = find_account(username)
        if not user.is_active:
            raise CommandError(f"The account {username} is switched off, so a token would open nothing.")
        if len(name) > 100:
            raise CommandError("Give the token a name of at most 100 characters.")
        if replace:
            revoked, _ = user.api_tokens.all().delete()
            self.stdout.write(f"Earlier tokens revoked: {revoked}.")
        self.stdout.write("Send this as `Authorization: Token …`. Keep it now: it can't be shown again.")
        self.stdout.write(ApiToken.issue(user, name))
