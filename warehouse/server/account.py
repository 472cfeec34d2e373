"""Runs PostgreSQL's programs, as an unprivileged account when the caller is root."""

import os
import pwd
import subprocess
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from warehouse.errors import OncochartError
from warehouse.home import is_root

ACCOUNTS = ("oncochart", "postgres", "nobody")


def hand_over(path: Path) -> None:
    """Give a new file or folder to the account that the server will run as."""
    if not is_root():
        return
    for name in ACCOUNTS:
        try:
            account = pwd.getpwnam(name)
        except KeyError:
            continue
        os.chown(path, account.pw_uid, account.pw_gid)
        return
    raise OncochartError(
        "PostgreSQL will not run as root. Make an account for it: useradd --system oncochart"
    )


@dataclass(frozen=True)
class Runner:
    """`folder` is the path by which the programs can reach the cluster's folder."""

    binaries: Path
    folder: Path
    descriptor: int

    def run(
        self, program: str, arguments: Sequence[str | Path], stdin: str = ""
    ) -> subprocess.CompletedProcess[str]:
        owner = os.fstat(self.descriptor)
        root = is_root()
        return subprocess.run(
            [self.binaries / program, *arguments],
            input=stdin,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            errors="replace",
            cwd="/",
            env={"PATH": os.defpath, "LC_ALL": "C"},
            umask=0o077,
            pass_fds=[self.descriptor],
            user=owner.st_uid if root else None,
            group=owner.st_gid if root else None,
            extra_groups=[] if root else None,
        )


@contextmanager
def runner(binaries: Path, folder: Path) -> Iterator[Runner]:
    # The server's account may be unable to enter root's folders, and none is opened up for it:
    # it reaches its own through a descriptor that it inherits.
    descriptor = os.open(folder, os.O_RDONLY | os.O_DIRECTORY)
    try:
        reached = Path(f"/proc/self/fd/{descriptor}") if is_root() else folder
        yield Runner(binaries, reached, descriptor)
    finally:
        os.close(descriptor)
