"""Things that happened, along a line of time."""

from collections import defaultdict
from collections.abc import Mapping, Sequence

from markupsafe import Markup

from oncochart.render.curves import MOST_CURVES
from oncochart.render.svg import Axis, Plot, line, picture, tag
from warehouse.wording import some

WIDTH, LANE = 1280, 26
BAR, TALLEST_BAR = 6, 22


def timeline(lanes: Mapping[str, Sequence[tuple[int, str]]]) -> Markup | None:
    """Each lane has days, and what happened on them. Pointing at a mark tells."""
    if not (days := [day for marks in lanes.values() for day, _ in marks]):
        return None
    across = Axis.between("Days from the index date", min(0, *days), max(30, *days), 0.02)
    plot = Plot(across, Axis.of_categories("", list(lanes)[::-1]), WIDTH, 44 + LANE * len(lanes))
    drawn = []
    for at, marks in enumerate(lanes.values()):
        y, together = plot.y(len(lanes) - 1 - at), defaultdict(list)
        for day, words in marks:
            together[day].append(words.strip())
        dots = (
            tag(
                "circle",
                tag("title", f"Day {day}: {some(words, 12)}"),
                cx=f"{plot.x(day):.1f}",
                cy=f"{y:.1f}",
                r=5,
            )
            for day, words in together.items()
        )
        drawn += [
            line(plot.left, y, plot.right, y, "lane"),
            tag("g", *dots, class_=f"series dots s{at % MOST_CURVES}"),
        ]
    return plot.draw("Timeline", drawn)


def trend(values: Sequence[tuple[str, int]], label: str) -> Markup:
    """A small row of bars, each with its name and figure."""
    most = max(1, *(value for _, value in values))
    sizes = [max(1, round(TALLEST_BAR * value / most)) for _, value in values]
    bars = (
        tag(
            "rect",
            tag("title", f"{name}: {value:,} {label}"),
            x=at * BAR,
            y=TALLEST_BAR - size,
            width=BAR - 1,
            height=size,
            class_="after",
        )
        for at, ((name, value), size) in enumerate(zip(values, sizes, strict=True))
    )
    return picture(BAR * len(values), TALLEST_BAR, f"Rows {label}, by run", *bars)
