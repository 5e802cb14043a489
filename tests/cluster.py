"""A Postgres of one's own, with its default durability, which may be crashed."""

import os
import shutil
import subprocess
from pathlib import Path

from tests.commands import free_port

# Postgres refuses to run as root.
OWNER = "postgres" if os.geteuid() == 0 else None


def programs():
    """Debian keeps them off the PATH. None if Postgres isn't installed."""
    debian = sorted(Path("/usr/lib/postgresql").glob("*/bin/initdb"), key=lambda path: float(path.parts[-3]))
    found = debian[-1] if debian else shutil.which("initdb")
    return found and Path(found).parent


class Cluster:
    """Runs inside a `with` block. A folder that has a cluster already keeps its data."""

    def __init__(self, folder):
        self.folder, self.port = Path(folder), free_port()

    def url(self, database="postgres"):
        return f"postgres://credence@127.0.0.1:{self.port}/{database}"

    def __enter__(self):
        if not (self.folder / "PG_VERSION").exists():
            self.folder.mkdir(mode=0o700, exist_ok=True)
            if OWNER:
                shutil.chown(self.folder, OWNER)
            self._run("initdb", "--username=credence", "--auth=trust", "--encoding=UTF8", "--no-locale", "--no-sync")
        self.start()
        return self

    def __exit__(self, *exception):
        if (self.folder / "postmaster.pid").exists():
            self.stop("fast")

    @property
    def pid(self):
        return int((self.folder / "postmaster.pid").read_text().split()[0])

    def copy(self, url):
        """Takes on all that the database at that address holds."""
        dump = subprocess.check_output([programs() / "pg_dump", "--no-owner", url])
        subprocess.check_output([programs() / "psql", "--single-transaction", self.url()], input=dump)

    def start(self):
        options = f"-p {self.port} -h 127.0.0.1 -k {self.folder}"
        self._run("pg_ctl", "start", "--wait", "--log", self.folder / "log", "--options", options)

    def stop(self, mode):
        self._run("pg_ctl", "stop", "--wait", "--mode", mode)

    def _run(self, program, *args):
        command = [programs() / program, "--pgdata", self.folder, *args]
        subprocess.run(command, check=True, user=OWNER, cwd="/", stdout=subprocess.DEVNULL)
