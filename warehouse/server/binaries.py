"""Finds PostgreSQL's programs on the machine, or else installs conda-forge's build."""

import asyncio
import fcntl
import logging
import os
import re
import shutil
import subprocess
from collections.abc import Iterator
from pathlib import Path

import platformdirs

from warehouse.errors import InputError, OncochartError
from warehouse.home import is_root

log = logging.getLogger("oncochart")

OLDEST = 14
DOWNLOADED = 17
PROGRAMS = ("postgres", "initdb", "pg_ctl")
PLACES = (
    "usr/lib/postgresql/*/bin",
    "usr/pgsql-*/bin",
    "opt/homebrew/opt/postgresql*/bin",
    "usr/local/opt/postgresql*/bin",
)


def find(major: int | None = None) -> Path:
    """The folder of PostgreSQL's programs: of that major version, or else the newest."""
    named = os.environ.get("ONCOCHART_POSTGRES")
    if named != "download":
        folders = [Path(named)] if named else _installed()
        usable = [
            (version, folder)
            for folder in folders
            if (version := _major(folder)) >= OLDEST and major in (None, version)
        ]
        if usable:
            return max(usable)[1]
        if named:
            raise InputError(
                f"ONCOCHART_POSTGRES names {named}, which does not hold the programs of "
                f"PostgreSQL {major or f'{OLDEST} or later'}."
            )
    return _download(major or DOWNLOADED)


def _installed() -> Iterator[Path]:
    for pattern in PLACES:
        yield from Path("/").glob(pattern)
    if on_path := shutil.which("postgres"):
        folder = Path(on_path).resolve().parent
        # Under root the server runs as another account, which must be able to reach them.
        if not is_root() or all(step.stat().st_mode & 0o001 for step in (folder, *folder.parents)):
            yield folder


def _major(folder: Path) -> int:
    if not all(os.access(folder / program, os.X_OK) for program in PROGRAMS):
        return 0
    answer = subprocess.run([folder / "postgres", "--version"], capture_output=True, text=True)
    found = re.search(r"\) (\d+)", answer.stdout)
    return int(found[1]) if found else 0


def _download(major: int) -> Path:
    cache = Path("/var/cache/oncochart") if is_root() else platformdirs.user_cache_path("oncochart")
    prefix = cache / f"postgresql-{major}"
    if (prefix / "complete").exists():
        return prefix / "bin"
    umask = os.umask(0o022)  # programs, not data: the server's account must be able to run them
    try:
        cache.mkdir(parents=True, exist_ok=True)
        with (cache / "lock").open("w") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            if not (prefix / "complete").exists():
                log.info("Downloading PostgreSQL %d from conda-forge into %s", major, prefix)
                asyncio.run(_install(major, prefix, cache / "packages"))
                (prefix / "complete").touch()
                log.info("psql came with it: %s", prefix / "bin/psql")
    except Exception as error:  # rattler's errors share no base class
        raise OncochartError(
            f"PostgreSQL {major} is not installed and could not be downloaded: {error}\n"
            "Install it, or name an existing server with ONCOCHART_DB."
        ) from None
    finally:
        os.umask(umask)
    return prefix / "bin"


async def _install(major: int, prefix: Path, packages: Path) -> None:
    import rattler

    records = await rattler.solve(
        ["conda-forge"],
        [f"postgresql {major}.*"],
        gateway=rattler.Gateway(cache_dir=packages / "index"),
        virtual_packages=rattler.VirtualPackage.detect(),
    )
    await rattler.install(records, prefix, cache_dir=packages, show_progress=False)
