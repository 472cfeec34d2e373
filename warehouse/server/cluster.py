"""Makes, starts and stops the cluster in a home folder.

HOME/postgres/                the steward's alone
    passwords.json
    server/                   the server's account's
        data/  socket/  server.log
"""

import fcntl
import hashlib
import json
import logging
import os
import re
import secrets
import shlex
import shutil
import socket
import stat
import subprocess
import time
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path

from warehouse.errors import OncochartError
from warehouse.home import is_root, private_folder
from warehouse.server.account import Runner, hand_over, runner

log = logging.getLogger("oncochart")

DATABASE = "oncochart"
STEWARD = "oncochart_steward"
ADMINISTRATOR = "oncochart_admin"
# A socket's whole path is limited to 104 bytes on macOS and 108 on Linux.
LONGEST_SOCKET_FOLDER = 80
# How long the backends of a killed server may take to notice and leave.
START_PATIENCE_SECONDS = 30

SETTINGS = """
# oncochart
listen_addresses = ''
unix_socket_permissions = 0700
fsync = on
shared_buffers = 512MB
work_mem = 64MB
max_wal_size = 4GB
random_page_cost = 1.1
jit = off
timezone = 'UTC'
# Errors quote rows and statements, and the log outlives a withdrawal of consent.
log_min_error_statement = panic
log_error_verbosity = terse
"""


class Cluster:
    def __init__(self, home: Path) -> None:
        self.folder = private_folder(home, "postgres")
        self.server = self.folder / "server"
        self.data = self.server / "data"

    @property
    def exists(self) -> bool:
        return self.data.exists()

    def login(self, user: str = STEWARD) -> dict[str, str]:
        passwords = json.loads((self.folder / "passwords.json").read_text())
        return {
            "host": str(self._socket_folder()),
            "port": self._port(),
            "dbname": DATABASE,
            "user": user,
            "password": passwords[user],
        }

    def start(self) -> None:
        """Make the cluster if there is none, and start it unless it is running."""
        with self._locked():
            if not self.exists:
                self._create()
            deadline = time.monotonic() + START_PATIENCE_SECONDS
            with self._runner() as postgres:
                while not self._answers():
                    if self._launch(postgres):
                        return
                    last = self._log_tail()
                    passing = "already exists" in last or "still in use" in last
                    if not passing or time.monotonic() > deadline:
                        raise OncochartError(
                            f"PostgreSQL did not start. {self.server / 'server.log'} ends:\n{last}"
                        )
                    self._forget_dead_server()
                    time.sleep(0.3)

    def stop(self) -> bool:
        """Stop the server. False if it was not running."""
        with self._locked():
            if not self.exists or not self._answers():
                return False
            with self._runner() as postgres:
                done = postgres.run(
                    "pg_ctl", ["stop", "-m", "fast", "-D", postgres.folder / "data"]
                )
            if done.returncode:
                raise OncochartError(f"PostgreSQL did not stop: {done.stdout.strip()}")
            return True

    @contextmanager
    def _locked(self) -> Iterator[None]:
        with (self.folder / "lock").open("w") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            yield

    def _runner(self) -> AbstractContextManager[Runner]:
        from warehouse.server import binaries

        major = int((self.data / "PG_VERSION").read_text()) if self.exists else None
        return runner(binaries.find(major), self.server)

    def _port(self) -> str:
        """The socket is named after the port, which the steward may have set to serve on TCP."""
        settings = (self.data / "postgresql.conf").read_text(errors="replace")
        return ["5432", *re.findall(r"(?m)^\s*port\s*=?\s*'?(\d+)", settings)][-1]

    def _answers(self) -> bool:
        with socket.socket(socket.AF_UNIX) as probe:
            return probe.connect_ex(str(self._socket_folder() / f".s.PGSQL.{self._port()}")) == 0

    def _launch(self, postgres: Runner) -> bool:
        sockets = postgres.folder / "socket" if is_root() else self._socket_folder()
        options = shlex.join(["-k", str(sockets)])
        arguments: list[str | Path] = ["start", "-t", "600", "-o", options]
        arguments += ["-D", postgres.folder / "data", "-l", postgres.folder / "server.log"]
        return postgres.run("pg_ctl", arguments).returncode == 0

    def _forget_dead_server(self) -> None:
        """Blank the process id in the lock files of a server that died and was never reaped.

        PostgreSQL takes such a zombie, common in containers, for a live server. The rest of the
        file stays, so it still refuses to start while old backends hold the shared memory.
        """
        for lock in (self.data / "postmaster.pid", *self.server.glob("socket/*.lock")):
            try:
                pid, rest = lock.read_text().split("\n", 1)
                status = Path(f"/proc/{pid}/status").read_text()
            except (OSError, ValueError):
                continue
            if "\nState:\tZ" in status:
                lock.write_text(f"{2**31 - 1}\n{rest}")

    def _log_tail(self) -> str:
        file = self.server / "server.log"
        lines = file.read_text(errors="replace").splitlines() if file.exists() else []
        return "\n".join(lines[-3:])

    def _create(self) -> None:
        """Build the cluster under another name, so that one that exists is complete."""
        log.info("Making a private PostgreSQL in %s", self.folder)
        passwords = {user: secrets.token_hex(24) for user in (ADMINISTRATOR, STEWARD)}
        file = self.folder / "passwords.json"
        file.touch(mode=0o600)
        with file.open("w") as stream:
            json.dump(passwords, stream)
            stream.flush()
            os.fsync(stream.fileno())
        draft = self.server / "draft"
        shutil.rmtree(draft, ignore_errors=True)
        for folder in (self.server, self.server / "socket"):
            folder.mkdir(mode=0o700, exist_ok=True)
            hand_over(folder)
        with self._runner() as postgres:
            there = postgres.folder / "draft"
            options = ["-U", ADMINISTRATOR, "-E", "UTF8", "--no-locale", "--data-checksums"]
            _check(postgres.run("initdb", ["-D", there, "--auth=reject", *options]))
            with (draft / "postgresql.conf").open("a") as settings:
                settings.write(SETTINGS)
                # Containers often give /dev/shm 64 MB, which parallel queries outgrow.
                if Path("/dev/shm").exists() and shutil.disk_usage("/dev/shm").total < 1 << 30:
                    settings.write("dynamic_shared_memory_type = sysv\n")
            (draft / "pg_hba.conf").write_text(
                "local all all scram-sha-256\nhost all all samehost scram-sha-256\n"
            )
            statements = (
                f"ALTER ROLE {ADMINISTRATOR} PASSWORD '{passwords[ADMINISTRATOR]}'\n"
                f"CREATE ROLE {STEWARD} LOGIN CREATEROLE PASSWORD '{passwords[STEWARD]}'\n"
                f"ALTER SCHEMA public OWNER TO {STEWARD}\n"
                "REVOKE CONNECT ON DATABASE postgres, template1 FROM PUBLIC\n"
                f"CREATE DATABASE {DATABASE} OWNER {STEWARD}\n"
            )
            single: list[str | Path] = ["--single", "-D", there, "-c", "exit_on_error=on"]
            _check(postgres.run("postgres", [*single, "template1"], statements))
        draft.rename(self.data)

    def _socket_folder(self) -> Path:
        folder = self.server / "socket"
        # libpq reads a comma as a list of hosts.
        if len(os.fsencode(folder)) <= LONGEST_SOCKET_FOLDER and "," not in str(folder):
            return folder
        # Only a link lies outside the home: the socket stays behind the home's permissions.
        links = Path(f"/tmp/oncochart-{os.geteuid()}")
        links.mkdir(mode=0o700, exist_ok=True)
        found = links.lstat()
        if found.st_uid != os.geteuid() or found.st_mode != stat.S_IFDIR | 0o700:
            raise OncochartError(f"{links} is not private. Remove it, or use a shorter home path.")
        link = links / hashlib.sha256(os.fsencode(folder)).hexdigest()[:16]
        if not link.is_symlink():
            link.symlink_to(folder)
        return link


def _check(step: subprocess.CompletedProcess[str]) -> None:
    if step.returncode:
        raise OncochartError(f"PostgreSQL could not be set up:\n{step.stdout.strip()}")
