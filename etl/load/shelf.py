"""Holds rows until they are wanted a range of patients at a time. What outgrows memory goes to disk.

Patient numbers are random, so ranges are even, and rows stored in their order follow no source's.
"""

import io
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import IO

import numpy as np
import polars as pl

from etl.load.numbers import FIRST_NUMBER, LAST_NUMBER

BUCKETS = 256
MEMORY_BYTES = 400 << 20
# About this many cells are worked on at a time.
BATCH_CELLS = 2_500_000
# Long text counts as one cell for each so many bytes.
CELL_BYTES = 24
EDGES = np.linspace(FIRST_NUMBER, LAST_NUMBER + 1, BUCKETS + 1).astype(np.int32)
EDGES[0] = 0


class Scratch:
    """One run's allowance of memory, and its file. The file has no name, so it holds no patient's
    data after the run, however the run ends."""

    def __init__(self, folder: Path) -> None:
        self.folder, self.free_bytes = folder, MEMORY_BYTES
        self._file: IO[bytes] | None = None

    def write(self, frame: pl.DataFrame) -> tuple[int, int]:
        self._file = self._file or tempfile.TemporaryFile(dir=self.folder)  # noqa: SIM115
        buffer = io.BytesIO()
        frame.write_ipc(buffer, compression="lz4")
        return self._file.seek(0, io.SEEK_END), self._file.write(buffer.getbuffer())

    def read(self, start: int, size: int) -> pl.DataFrame:
        assert self._file is not None
        self._file.seek(start)
        return pl.read_ipc(self._file.read(size))

    def close(self) -> None:
        if self._file:
            with suppress(OSError):  # a full disk fails the last flush too
                self._file.close()


class Shelf:
    def __init__(self, scratch: Scratch) -> None:
        self.scratch = scratch
        self.rows = 0
        self.weights = np.zeros(BUCKETS)
        self._held: list[tuple[pl.DataFrame, list[int]]] = []
        self._held_bytes = 0
        self._written: list[list[tuple[int, int]]] = [[] for _ in range(BUCKETS)]

    def add(self, frame: pl.DataFrame) -> None:
        if frame.is_empty():
            return
        frame = frame.select(sorted(frame.columns))
        if not frame["patient_num"].is_sorted():
            frame = frame.sort("patient_num")
        cuts = np.searchsorted(frame["patient_num"].to_numpy(), EDGES)
        text = int(frame.estimated_size())
        self.rows += len(frame)
        self.weights += np.diff(cuts) * max(frame.width - 4, text / len(frame) / CELL_BYTES)
        size = text + 16 * len(frame) * frame.dtypes.count(pl.String)
        if size <= self.scratch.free_bytes:
            self.scratch.free_bytes -= size
            self._held_bytes += size
            self._held.append((frame, cuts.tolist()))
            return
        for bucket in np.flatnonzero(np.diff(cuts)):
            self._written[bucket].append(self.scratch.write(frame[cuts[bucket] : cuts[bucket + 1]]))

    def take(self, buckets: range) -> pl.DataFrame | None:
        pieces = [frame[cuts[buckets.start] : cuts[buckets.stop]] for frame, cuts in self._held]
        pieces += [
            self.scratch.read(*place) for bucket in buckets for place in self._written[bucket]
        ]
        return pl.concat(pieces, rechunk=True) if sum(map(len, pieces)) else None

    def __iter__(self) -> Iterator[pl.DataFrame]:
        for buckets in batches([self]):
            if (frame := self.take(buckets)) is not None:
                yield frame

    def clear(self) -> None:
        self.scratch.free_bytes += self._held_bytes
        self._held, self._held_bytes = [], 0


def batches(shelves: Iterable[Shelf]) -> Iterator[range]:
    weights = sum((shelf.weights for shelf in shelves), np.zeros(BUCKETS))
    start, load = 0, 0.0
    for bucket, weight in enumerate(weights):
        load += weight
        if load >= BATCH_CELLS or (bucket == BUCKETS - 1 and load):
            yield range(start, bucket + 1)
            start, load = bucket + 1, 0.0
