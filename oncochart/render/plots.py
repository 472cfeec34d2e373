"""Pictures of one variable, of one pair, and of all pairs."""

from collections.abc import Mapping

import numpy as np
import polars as pl
from markupsafe import Markup

from analytics.mine import Grids, dense_ranks, mine
from analytics.survival import groups_of
from analytics.variables import Kind, as_numbers
from oncochart.render.curves import DAYS_A_YEAR, MOST_CURVES, survival_curves
from oncochart.render.svg import Axis, Floats, Plot, line, number, picture, tag, text

SIGNIFICANT = 0.05
NAMED_POINTS = 1_500


def pair_plot(
    x: pl.Series, y: pl.Series, events: Mapping[str, pl.Series | None], grids: Grids
) -> Markup:
    """A scatter plot with the grid that scores MIC, or for a censored time its curves."""
    complete = pl.Series(
        ~(np.isnan(as_numbers(x)[1].to_numpy()) | np.isnan(as_numbers(y)[1].to_numpy()))
    )
    for time, other in ((x, y), (y, x)):
        if (seen := events.get(time.name)) is not None:
            complete &= seen.is_not_null()
            return _curves(*(column.filter(complete) for column in (time, seen, other)))

    x, y = x.filter(complete), y.filter(complete)
    (across, xs), (up, ys) = _positions(x), _positions(y)
    plot = Plot(across, up)
    finite = np.isfinite(xs) & np.isfinite(ys)
    # Points that fall on one spot are drawn once, and larger.
    spots = np.column_stack([plot.x(xs[finite]), plot.y(ys[finite])])
    pitch = 1 if len(spots) < 2000 else 4
    spots, counts = np.unique((spots / pitch).round() * pitch, axis=0, return_counts=True)
    largest = 12 if len(spots) < 100 else 5
    radii = np.clip(
        np.minimum(largest / counts.max(initial=1) ** 0.5, 2.4) * counts**0.5, 1.4, None
    )
    marks = [
        tag(
            "g",
            *(
                tag("circle", cx=int(a), cy=int(b), r=r)
                for (a, b), r in zip(spots, radii, strict=True)
            ),
            class_="points",
        )
    ]
    if Kind.UNORDERED not in (as_numbers(x)[0], as_numbers(y)[0]):
        grid = mine(xs, ys, grids.alpha, grids.c, grids.estimator).grid
        style = "grid" if len(grid.x) + len(grid.y) < 10 else "grid fine"
        marks += [line(at, plot.top, at, plot.bottom, style) for at in plot.x(np.array(grid.x))]
        marks += [line(plot.left, at, plot.right, at, style) for at in plot.y(np.array(grid.y))]
    return plot.draw(f"{y.name} against {x.name}", marks)


def mic_against_r(pairs: pl.DataFrame) -> Markup | None:
    """Points above the parabola are pairs that a straight line does not describe."""
    pairs = pairs.drop_nulls(["mic", "pearson"])
    if pairs.is_empty():
        return None
    plot = Plot(Axis.between("Pearson r", -1, 1, 0.02), Axis.between("MIC", 0, 1, 0.02), 560, 380)
    r = np.linspace(-1, 1, 41)
    parabola = " ".join(f"{a:.1f},{b:.1f}" for a, b in zip(plot.x(r), plot.y(r**2), strict=True))
    pitch = 1 if len(pairs) <= NAMED_POINTS else 4
    points = pairs.with_columns(
        across=(plot.x(pairs["pearson"].to_numpy()) / pitch).round() * pitch,
        up=(plot.y(pairs["mic"].to_numpy()) / pitch).round() * pitch,
    ).unique(["across", "up"], keep="first", maintain_order=True)
    marks = [
        tag(
            "circle",
            tag("title", f"{x} and {y}") if pitch == 1 else "",
            cx=int(a), cy=int(b), r=3 if pitch == 1 else 2,
            class_="sure" if q < SIGNIFICANT else "unsure",
        )
        for x, y, q, a, b in points["x", "y", "q", "across", "up"].reverse().rows()
    ]  # fmt: skip
    return plot.draw("MIC against r", [*marks, tag("polyline", points=parabola, class_="grid")])


def histogram(values: Floats, label: str, style: str) -> Markup:
    width, height = 150, 64
    counts, edges = np.histogram(values, 20)
    bars = "".join(
        f"M{at * width / 20:.1f} {height}v{-max(count / counts.max() * height, 1):.1f}h6.6V{height}"
        for at, count in enumerate(counts)
        if count
    )
    low, high = (number(float(f"{edge:.3g}")) for edge in edges[[0, -1]])
    ends = text(low, 0, height + 13, "start"), text(high, width, height + 13, "end")
    return picture(
        width,
        height + 16,
        label,
        tag("path", d=bars, class_=style),
        line(0, height, width, height, "axis"),
        *ends,
    )


def _positions(column: pl.Series) -> tuple[Axis, Floats]:
    kind, numbers = as_numbers(column)
    values = numbers.cast(pl.Float64).to_numpy()
    finite = values[np.isfinite(values)]
    if kind is Kind.NUMBER and len(np.unique(finite)) > 2 and not column.dtype.is_temporal():
        return Axis.of_numbers(column.name, finite), values
    ranks = dense_ranks(values)
    labels = [_label(value) for value in column.gather(np.unique(ranks, return_index=True)[1])]
    return Axis.of_categories(column.name, labels), ranks.astype(np.float64)


def _curves(time: pl.Series, seen: pl.Series, other: pl.Series) -> Markup:
    kind, numbers = as_numbers(other)
    times, events, values = time.cast(pl.Float64).to_numpy(), seen.to_numpy(), numbers.to_numpy()
    title = time.name
    if "days" in title and times.max() > 3 * DAYS_A_YEAR:
        times, title = times / DAYS_A_YEAR, title.replace("days", "years")
    groups = groups_of(dense_ranks(values), kind is Kind.UNORDERED, int(events.sum()))
    curves = {}
    for group in np.sort(np.argsort(-np.bincount(groups), kind="stable")[:MOST_CURVES]):
        rows = np.flatnonzero(groups == group)
        ends = (_label(other[int(rows[pick(values[rows])])]) for pick in (np.argmin, np.argmax))
        curves["–".join(dict.fromkeys(ends))] = times[rows], events[rows]
    return survival_curves(curves, title)


def _label(value: object) -> str:
    if isinstance(value, bool):
        return "yes" if value else "no"
    return number(float(f"{value:.4g}")) if isinstance(value, float) else str(value)
