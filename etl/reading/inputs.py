"""What there is to read for a source, and whether it has changed."""

import glob
import hashlib
import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from etl.config.source import Source
from etl.reading.header import EmptyTableError, Request
from etl.reading.table import Table, shown
from warehouse.errors import InputError

WORKBOOKS = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")


@dataclass(frozen=True)
class Input:
    name: str
    # None where there is no telling without reading, as for a query.
    digest: str | None
    read: Callable[[Request], Table]
    path: Path | None = None


def read_file(path: Path, origin: str, request: Request, kind: str | None = None) -> Table:
    # Each reader is imported on use: a night with nothing to read needs none of them.
    if not path.is_file():
        raise InputError(f"{origin} is a folder." if path.is_dir() else f"{origin} does not exist.")
    if not path.stat().st_size:
        raise EmptyTableError(f"{origin} is empty.")
    suffix = path.suffix.lower()
    if kind == "excel" or (kind is None and suffix in WORKBOOKS):
        from etl.reading.typed import read_excel

        return read_excel(path, origin, request)
    if kind == "parquet" or (kind is None and suffix == ".parquet"):
        from etl.reading.typed import read_parquet

        return read_parquet(path, origin, request)
    from etl.reading.delimited import read_delimited

    return read_delimited(path, origin, request)


def find_files(source: Source, base: Path) -> tuple[list[Input], list[str]]:
    """The source's files in the order of their names, and the paths that match nothing."""
    found: dict[Path, None] = {}
    missing = []
    for pattern in source.path:
        matches = _matches(pattern, base, source.format == "files" or bool(source.part))
        found |= dict.fromkeys(matches)
        # A stream of changes may have nothing new in its folder.
        if not matches and not (
            source.mode == "changes" and (_is_pattern(pattern, base) or (base / pattern).is_dir())
        ):
            missing.append(pattern)
    if source.format == "files":
        return ([_folder(list(found), base, ", ".join(source.path))] if found else []), missing
    inputs = []
    for path in found:
        name = shown(path, base)
        inputs.append(
            Input(name, _digest(path), partial(read_file, path, name, kind=source.format), path)
        )
    return inputs, missing


def _is_pattern(pattern: str, base: Path) -> bool:
    return bool(set(pattern) & set("*?[")) and not (base / pattern).exists()


def _matches(pattern: str, base: Path, whole_folder: bool) -> list[Path]:
    if whole_folder and (base / pattern).is_dir():
        pattern = f"{glob.escape(pattern)}/**/*"
    elif not _is_pattern(pattern, base):
        pattern = glob.escape(pattern)
    names = glob.glob(pattern, root_dir=base, recursive=True)  # noqa: PTH207 (skips hidden files)
    paths = [base / name for name in sorted(names, key=natural_order)]
    return [path for path in paths if path.is_file() and not path.name.startswith("~$")]


def natural_order(name: str) -> list[str]:
    """night9 comes before night10."""
    return [part.zfill(20) if part.isdigit() else part for part in re.split(r"(\d+)", name)]


def _digest(path: Path) -> str | None:
    try:
        with path.open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()
    except OSError:  # reading it will say why, after withdrawals of consent have been carried out
        return None


def _folder(files: list[Path], base: Path, name: str) -> Input:
    """One input for all the files: their names often hold record numbers, and are not kept."""
    from etl.reading.folder import read_folder

    digest = hashlib.sha256()
    for file in files:
        status = file.stat()
        digest.update(repr((str(file), status.st_size, status.st_ctime_ns)).encode())
    return Input(name, digest.hexdigest(), partial(read_folder, files, base, name))
