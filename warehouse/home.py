"""Where a warehouse keeps its files."""

import os
from pathlib import Path

import platformdirs

from warehouse.errors import InputError


def is_root() -> bool:
    return os.geteuid() == 0


def default_home(name: str = "oncochart") -> Path:
    return Path("/var/lib") / name if is_root() else platformdirs.user_data_path(name)


def find_home(home: str | os.PathLike[str] | None) -> Path:
    named = home or os.environ.get("ONCOCHART_HOME")
    return Path(named).expanduser().resolve() if named else default_home()


def private_folder(home: Path, name: str) -> Path:
    """A folder in the home that only its owner can enter. An existing home keeps its mode."""
    try:
        home.mkdir(mode=0o700, parents=True, exist_ok=True)
        (home / name).mkdir(mode=0o700, exist_ok=True)
    except OSError as error:
        raise InputError(
            f"Cannot use {home} as the warehouse's home: {error.strerror}. "
            "Name another with --home or ONCOCHART_HOME."
        ) from None
    if (home / name).stat().st_uid != os.geteuid():
        raise InputError(f"The warehouse in {home} belongs to another account. Run as its owner.")
    return home / name
