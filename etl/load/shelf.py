"""Holds rows until they are wanted, a range of patients at a time. What outgrows memory is spilled.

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
MEMORY_BYTES = 500 << 20
# A message's rows are wide and slow to come, so holding many of them gains nothing.
LEAN = 12
# About this many cells are worked on at a time.
BATCH_CELLS = 2_500_000
# Long text counts as one cell for each so many bytes.
CELL_BYTES = 24
# However short a report is, its answers take as much memory as so many cells.
REPORT_CELLS = 60
EDGES = np.linspace(FIRST_NUMBER, LAST_NUMBER + 1, BUCKETS + 1).astype(np.int32)
EDGES[0] = 0


class Scratch:
    """One run's allowance of memory, and its file. The file has no name, so it holds no patient's
    data after the run, however the run ends."""

    def __init__(self, folder: Path, lean: bool = False) -> None:
        self.folder, self.share = folder, 1 / LEAN if lean else 1
        self.shelves: list[Shelf] = []
        self._file: IO[bytes] | None = None

    def make_room(self) -> None:
        if sum(shelf.held_bytes for shelf in self.shelves) > MEMORY_BYTES * self.share:
            max(self.shelves, key=lambda shelf: shelf.held_bytes).spill()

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
    def __init__(self, scratch: Scratch, of_reports: bool = False) -> None:
        self.scratch, self._least_cells = scratch, REPORT_CELLS * of_reports
        scratch.shelves.append(self)
        self.rows = self.held_bytes = 0
        self.weights = np.zeros(BUCKETS)
        # Frames in the order of their patients, each with the row at which each bucket begins.
        self._held: list[tuple[pl.DataFrame, list[int]]] = []
        self._written: list[list[tuple[int, int]]] = [[] for _ in range(BUCKETS)]

    def add(self, frame: pl.DataFrame) -> None:
        if frame.is_empty():
            return
        frame = frame.select(sorted(frame.columns))
        if not frame["patient_num"].is_sorted():
            frame = frame.sort("patient_num")
        cuts = np.searchsorted(frame["patient_num"].to_numpy(), EDGES)
        size = sum(map(_bytes, frame))
        self.rows += len(frame)
        cells = max(frame.width - 4, size / len(frame) / CELL_BYTES, self._least_cells)
        self.weights += np.diff(cuts) * cells
        self.held_bytes += size
        self._held.append((frame, cuts.tolist()))
        self.scratch.make_room()

    def spill(self) -> None:
        for bucket in range(BUCKETS):
            if pieces := self._in_memory(range(bucket, bucket + 1)):
                self._written[bucket].append(self.scratch.write(pl.concat(pieces, rechunk=True)))
        self.release()

    def take(self, buckets: range) -> pl.DataFrame | None:
        places = (place for bucket in buckets for place in self._written[bucket])
        pieces = [*self._in_memory(buckets), *(self.scratch.read(*place) for place in places)]
        return pl.concat(pieces) if pieces else None

    def __iter__(self) -> Iterator[pl.DataFrame]:
        for buckets in batches([self]):
            if (frame := self.take(buckets)) is not None:
                yield frame

    def drain(self) -> Iterator[pl.DataFrame]:
        """Go through the rows for the last time. They are not worth spilling any more."""
        self.held_bytes = 0
        yield from (frame.rechunk() for frame in self)
        self.release()

    def release(self) -> None:
        self._held, self.held_bytes = [], 0

    def _in_memory(self, buckets: range) -> list[pl.DataFrame]:
        spans = ((frame, cuts[buckets.start], cuts[buckets.stop]) for frame, cuts in self._held)
        return [frame[start:stop] for frame, start, stop in spans if start < stop]


def batches(shelves: Iterable[Shelf]) -> Iterator[range]:
    weights = sum(
        (shelf.weights / shelf.scratch.share**0.5 for shelf in shelves), np.zeros(BUCKETS)
    )
    start, load = 0, 0.0
    for bucket, weight in enumerate(weights):
        load += weight
        if load >= BATCH_CELLS or (bucket == BUCKETS - 1 and load):
            yield range(start, bucket + 1)
            start, load = bucket + 1, 0.0


def _bytes(column: pl.Series) -> int:
    """Polars gives each text 16 bytes, in which one of up to 12 bytes fits."""
    size = int(column.estimated_size())
    if column.dtype != pl.String:
        return size
    return 16 * len(column) + (size if size > 12 * len(column) else 0)
