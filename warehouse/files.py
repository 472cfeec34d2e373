"""Files that a command reads or writes for its user. They may hold patients' data."""

import gzip
import tempfile
import zlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from warehouse.errors import InputError

PAGES = (".html", ".htm")


def read_lines(path: Path, encoding: str) -> Iterator[str]:
    """Of text that may be gzipped. A UnicodeError is the caller's to explain."""
    try:
        with (gzip.open if path.suffix.lower() == ".gz" else open)(
            path, "rt", encoding=encoding
        ) as file:
            yield from file
    except (OSError, EOFError, zlib.error) as error:
        raise InputError(
            f"Cannot read {path}: {getattr(error, 'strerror', None) or error}."
        ) from None


def check_target(path: Path, *suffixes: str, inputs: Iterable[Path] = ()) -> str:
    """Refuse, before any work is done, a file that cannot or should not be written."""
    if path.suffix.lower() not in suffixes:
        raise InputError(f"{path} must end in {' or '.join(suffixes)}.")
    if not path.parent.is_dir():
        raise InputError(f"The folder {path.parent} does not exist.")
    if path.is_dir():
        raise InputError(f"{path} is a folder.")
    if path.exists() and any(one.exists() and path.samefile(one) for one in inputs):
        raise InputError(f"{path} is an input, and would be overwritten. Name another file.")
    return path.suffix.lower()


@contextmanager
def private_file(path: Path) -> Iterator[Path]:
    """A draft to write to. It is readable by its owner alone, and appears once it is complete."""
    with tempfile.TemporaryDirectory(dir=path.parent, prefix=".draft") as folder:
        draft = Path(folder) / path.name
        draft.touch(0o600)
        yield draft
        draft.replace(path)


def write_text(path: Path, text: str) -> None:
    with private_file(path) as draft:
        draft.write_text(text, encoding="utf-8", errors="replace")
