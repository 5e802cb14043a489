"""The `credence` command, which is also manage.py."""

import os
import sys
from importlib.metadata import version
from typing import Any

from django.core.exceptions import ImproperlyConfigured
from django.core.management import execute_from_command_line
from django.db import DatabaseError, InterfaceError, OperationalError
from django.db.backends.signals import connection_created

from experiments.management.console import prepare_output

# These migrate by themselves, or look at the tables as they are.
MANAGE_THE_SCHEMA = {"serve", "migrate", "showmigrations", "sqlmigrate", "dbshell", "check"}


def main() -> None:
    prepare_output()
    command = sys.argv[1] if len(sys.argv) > 1 else "help"
    if command in ("--version", "version"):
        print(version("credence"))
        return
    os.environ["DJANGO_SETTINGS_MODULE"] = "credence.settings"
    try:
        from credence import settings
    except ImproperlyConfigured as error:
        sys.exit(str(error))

    if command == "makemigrations":
        settings.DATABASES = {}  # Django would otherwise open the database, only to read its history.
    elif command not in MANAGE_THE_SCHEMA:
        # Waiting for the first connection means that a command which needs no database never opens one.
        connection_created.connect(_prepare_schema)
    try:
        execute_from_command_line(sys.argv)
    except KeyboardInterrupt:
        sys.exit(130)
    except (DatabaseError, InterfaceError) as error:
        # The subclasses left out, such as IntegrityError, are bugs and deserve their traceback.
        if type(error) not in (OperationalError, InterfaceError, DatabaseError) or "--traceback" in sys.argv:
            raise
        where = settings.DATABASES["default"]["NAME"] if settings.SQLITE_DEFAULT else "that DATABASE_URL names"
        cause = str(error).partition("\n")[0]
        sys.exit(f"Cannot use the database {where}: {cause}")


def _prepare_schema(**kwargs: Any) -> None:
    from credence import schema

    connection_created.disconnect(_prepare_schema)
    schema.prepare()
