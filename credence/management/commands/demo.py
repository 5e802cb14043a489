import os
import secrets
import signal
import subprocess
import sys
from contextlib import suppress
from typing import Any, NoReturn
from urllib.parse import urlencode

from django.conf import settings
from django.contrib.auth.models import User
from django.core.management.base import BaseCommand, CommandError, CommandParser
from django.db import transaction
from django.urls import reverse
from django.utils.crypto import salted_hmac

from analysis.census import Census
from analysis.core.pooling import Scope
from analysis.results.jobs import start_analysis
from analysis.results.store import stored
from credence.server import check_port, serve
from experiments.errors import CredenceError
from experiments.models import Study
from experiments.participation.simulation import simulate
from experiments.protocol.loader import built_in, built_in_names
from experiments.studies import lifecycle

HOST, USERNAME, PEOPLE = "127.0.0.1", "demo", 150
MARK = "CREDENCE_DEMO_DIR"


class Command(BaseCommand):
    help = "Set up the built-in studies with simulated people and results, and serve them on this computer."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("--port", type=int, default=8000, help="port to listen on (default: %(default)s)")

    def run_from_argv(self, argv: list[str]) -> None:
        """Starts again with a database, key and accounts of its own, before anything has opened the real ones."""
        if not _is_apart():
            folder = str(settings.DATA_DIR / "demo")
            blank = dict.fromkeys(("DATABASE_URL", "CREDENCE_PUBLIC_URL", "CREDENCE_SECRET_KEY"), "")
            environment = os.environ | blank | {"CREDENCE_DATA_DIR": folder, MARK: folder}
            _start_again(environment)
        super().run_from_argv(argv)

    def handle(self, *args: Any, port: int, **options: Any) -> None:
        if not _is_apart():
            raise CommandError("Run `credence demo` from a terminal, so that it can use a database of its own.")
        check_port(HOST, port)
        self._say("Setting up the demo. It has its own database, and reads or changes no real study or account.")
        user, password = _account()
        site = f"http://{HOST}:{port}"
        for name in built_in_names():
            study = _study(name, user)
            results = reverse("analysis:results", args=[study.slug])
            self._say(f"\n{study.name}")
            self._say(f"  Take part  {site}/s/{study.slug}/?{_new_arrival()}")
            self._say(f"  Results    {site}{results}?data=simulated")
        self._say("\nModels are fitted in the background, and each Results tab shows how far they are.")
        self._say(f"\nAdmin     {site}/admin/\nUsername  {USERNAME}\nPassword  {password}\n")
        self._say(f"For other commands to use the demo's data, set CREDENCE_DATA_DIR={settings.DATA_DIR}")
        self._say("and leave DATABASE_URL unset. Delete that folder to start afresh.\n")
        serve(HOST, port, workers=1)

    def _say(self, text: str) -> None:
        self.stdout.write(text + "\n")
        self.stdout.flush()


def _start_again(environment: dict[str, str]) -> NoReturn:
    command = [sys.executable, *sys.orig_argv[1:]]
    if sys.platform != "win32":
        os.execve(sys.executable, command, environment)
    # Windows can't replace a process. There exec would return to the prompt and leave the demo running behind it.
    with subprocess.Popen(command, env=environment) as demo:
        signal.signal(signal.SIGINT, signal.SIG_IGN)  # The demo gets Ctrl-C too, and stops in good order.
        sys.exit(demo.wait())


def _is_apart() -> bool:
    return settings.SQLITE_DEFAULT and not settings.PUBLIC_URL and os.environ.get(MARK) == str(settings.DATA_DIR)


def _account() -> tuple[User, str]:
    """The password follows from this demo's random key, so a second run prints the same one and signs nobody out."""
    password = salted_hmac("demo login", USERNAME, algorithm="sha256").hexdigest()[:20]
    user, _ = User.objects.get_or_create(username=USERNAME, defaults={"is_staff": True, "is_superuser": True})
    if not (user.password and user.check_password(password)):
        user.set_password(password)
        user.save()
    return user, password


def _study(name: str, user: User) -> Study:
    with transaction.atomic():  # An interrupted run leaves no study without its people.
        if not (study := Study.objects.filter(slug=name).first()):
            protocol = built_in(name)  # The mock trials share their cover story's title.
            study = lifecycle.create_study(protocol, name, by=user, name=f"{protocol.title} ({name})")
            lifecycle.move(study, "open", by=user)
            simulate(study, PEOPLE, seed=1, drop_out=0.05, failed_checks=0.04)
    with suppress(CredenceError):  # Someone edited the study in an earlier run. Its Results tab says what to do.
        scope = Scope("simulated")
        if not stored(study, scope).filter(kept=True, included_key=Census.take(study, scope).included_key).exists():
            start_analysis(study, scope, by=user)
    return study


def _new_arrival() -> str:
    """IDs of the shape that Prolific sends."""
    return urlencode({name: secrets.token_hex(12) for name in ("PROLIFIC_PID", "STUDY_ID", "SESSION_ID")})
