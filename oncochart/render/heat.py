"""The clustered heat map."""

from collections.abc import Callable, Sequence

import numpy as np
from markupsafe import Markup
from numpy.typing import NDArray
from scipy.cluster.hierarchy import leaves_list, linkage
from scipy.spatial.distance import squareform

from oncochart.render.svg import Floats, picture, short, tag, text, width_of

BLUE, RED, WHITE = np.array([23, 84, 160]), np.array([196, 98, 20]), np.array([250, 251, 253])
LONGEST_NAME = 30


def heat_map(
    rows: Sequence[str],
    columns: Sequence[str],
    values: Floats,
    marked: NDArray[np.bool_],
    label: str,
    link: Callable[[str, str], str] | None = None,
) -> Markup:
    """Values lie between -1 and 1, and are NaN where there is none."""
    known = np.nan_to_num(values)
    if list(rows) == list(columns):
        down = across = _order(squareform(1 - np.abs(known), checks=False), len(rows))
    else:
        down, across = _order(known, len(rows)), _order(known.T, len(columns))
    size = min(max(520 // max(len(rows), len(columns)), 14), 30)
    left, below = (
        10 + 1.12 * max(width_of(short(name, LONGEST_NAME)) for name in names)
        for names in (rows, columns)
    )
    foot, cells, outlines = size * len(rows), [], []
    for y, row in enumerate(down):
        cells.append(text(short(rows[row], LONGEST_NAME), left - 5, (y + 0.5) * size + 4, "end"))
        for x, column in enumerate(across):
            box = {"x": left + x * size, "y": y * size, "width": size - 1, "height": size - 1}
            if np.isnan(value := values[row, column]):
                cells.append(tag("rect", **box, class_="blank"))
                continue
            tip = tag("title", f"{rows[row]} and {columns[column]}: {value:.2f}")
            cell = tag("rect", tip, **box, fill=_colour(value))
            cells.append(tag("a", cell, href=link(rows[row], columns[column])) if link else cell)
            if marked[row, column]:
                outlines.append(tag("rect", **box, class_="marked"))
    for x, column in enumerate(across):
        name = short(columns[column], LONGEST_NAME)
        cells.append(text(name, left + (x + 0.5) * size + 3, foot + 5, "end", -90))
    right = left + size * len(columns) + 14
    key = _key(right, signed=bool((known < 0).any()))
    return picture(right + 44, max(foot + below, 150), label, *cells, *outlines, *key)


def _order(distances_or_rows: Floats, count: int) -> list[int]:
    if count < 3:
        return list(range(count))
    return list(leaves_list(linkage(distances_or_rows, "average", optimal_ordering=True)))


def _colour(value: float) -> str:
    mixed = WHITE + ((BLUE if value > 0 else RED) - WHITE) * min(abs(value), 1)
    return "#" + bytes(mixed.round().astype(np.uint8)).hex()


def _key(x: float, signed: bool) -> list[Markup]:
    steps = np.linspace(1, -1 if signed else 0, 21)
    swatches = [
        tag("rect", x=x, y=6 + 6 * at, width=10, height=6, fill=_colour(value))
        for at, value in enumerate(steps)
    ]
    return swatches + [text(f"{steps[at]:g}", x + 14, 13 + 6 * at, "start") for at in (0, 10, 20)]
