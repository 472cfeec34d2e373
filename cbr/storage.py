"""A folder of .npy arrays with one JSON file that describes them, all private. No pickles."""

import json
import os
import tempfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any

import numpy as np
from numpy.typing import NDArray

from cbr.arrays import frozen
from cbr.errors import CaseBaseError

_FORMAT = 1
_MANIFEST = "casebase.json"


def write(folder: Path, settings: Mapping[str, Any], parts: Mapping[str, Any]) -> None:
    """Each of `parts` is a named tuple of arrays. The manifest goes first and returns last."""
    arrays = {
        f"{name}.{field}": array
        for name, part in parts.items()
        for field, array in part._asdict().items()
    }
    layouts = {name: _layout(array) for name, array in arrays.items()}
    manifest = {"format": _FORMAT, "settings": settings, "arrays": layouts}
    try:
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        (folder / _MANIFEST).unlink(missing_ok=True)
        for name, array in arrays.items():
            with _replacing(folder / f"{name}.npy") as file:
                np.save(file, array, allow_pickle=False)
        with _replacing(folder / _MANIFEST) as file:
            file.write(json.dumps(manifest).encode())
    except OSError as error:
        raise CaseBaseError(f"cannot save a case base in {folder}: {error.strerror}") from error


def read(folder: Path, kinds: Mapping[str, Any]) -> tuple[dict[str, Any], dict[str, Any]]:
    """The settings, and a named tuple of memory maps for each of `kinds`."""
    path = folder / _MANIFEST
    if not folder.is_dir():
        raise CaseBaseError(f"there is no case base in {folder}: no such folder")
    with reading(path):
        manifest = json.loads(path.read_bytes())
        version = manifest["format"]
    if version != _FORMAT:
        raise CaseBaseError(
            f"the case base in {folder} has format {version}, not {_FORMAT}; fit it again"
        )
    with reading(path):
        settings, layouts = dict(manifest["settings"]), dict(manifest["arrays"])
    arrays = {}
    for name, layout in layouts.items():
        path = folder / f"{name}.npy"
        with reading(path):
            arrays[name] = frozen(np.load(path, mmap_mode="r", allow_pickle=False))
        # The kernels check no bounds, so an array of another size must not reach them.
        if _layout(arrays[name]) != layout:
            raise CaseBaseError(f"{path} belongs to another case base; fit this one again")
    with reading(folder):
        return settings, {
            name: kind._make(arrays[f"{name}.{field}"] for field in kind._fields)
            for name, kind in kinds.items()
        }


@contextmanager
def reading(path: Path) -> Iterator[None]:
    """Report a missing or malformed part of a saved case base by its path."""
    try:
        yield
    except OSError as error:
        raise CaseBaseError(f"cannot read {path}: {error.strerror}") from error
    except (ValueError, KeyError, TypeError, EOFError) as error:
        raise CaseBaseError(f"{path} is damaged; fit the case base again") from error


def _layout(array: NDArray[Any]) -> dict[str, Any]:
    return {"dtype": array.dtype.str, "shape": list(array.shape)}


@contextmanager
def _replacing(path: Path) -> Iterator[IO[bytes]]:
    """Write beside `path` and rename: writing in place would crash whoever has it mapped."""
    descriptor, name = tempfile.mkstemp(dir=path.parent, suffix=".partial")
    try:
        with os.fdopen(descriptor, "wb") as file:
            yield file
        Path(name).replace(path)
    finally:
        Path(name).unlink(missing_ok=True)
