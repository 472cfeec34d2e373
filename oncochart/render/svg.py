"""SVG elements and axes. Text is escaped as it goes in."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from markupsafe import Markup, escape
from numpy.typing import NDArray

Floats = NDArray[np.float64]

# In pixels, at the size that the style sheet gives a chart's text.
LETTER = 6.2
# An axis is logarithmic if its top is this many times as far above the median as its foot is below.
LOPSIDED = 8


def tag(element: str, *content: Any, **attributes: Any) -> Markup:
    """`text_anchor` is written text-anchor, and `class_` class. None leaves an attribute out."""
    written = ""
    for key, value in attributes.items():
        if value is not None:
            shown = f"{value:.1f}" if isinstance(value, float) else escape(value)
            written += f' {key.strip("_").replace("_", "-")}="{shown}"'
    return Markup(f"<{element}{written}>{Markup().join(content)}</{element}>")


def picture(width: float, height: float, label: str, *content: Any) -> Markup:
    size = {"viewBox": f"0 0 {width:.0f} {height:.0f}", "width": round(width)}
    return tag("svg", *content, **size, class_="chart", role="img", aria_label=label)


def text(
    words: str, x: float, y: float, anchor: str = "middle", turn: int = 0, **more: Any
) -> Markup:
    turned = f"rotate({turn} {x:.1f} {y:.1f})" if turn else None
    return tag("text", words, x=float(x), y=float(y), text_anchor=anchor, transform=turned, **more)


def line(x1: float, y1: float, x2: float, y2: float, style: str) -> Markup:
    return tag("path", d=f"M{x1:.1f} {y1:.1f}L{x2:.1f} {y2:.1f}", class_=style)


def width_of(words: str) -> float:
    """Capitals and Chinese characters are wider."""
    return LETTER * sum(
        1.8 if letter > "\u2e7f" else 1.25 if letter.isupper() else 1 for letter in words
    )


def short(words: str, most: int) -> str:
    """Cut in the middle, since long names of one table often differ only at the end."""
    return words if len(words) <= most else f"{words[: most // 2]}…{words[1 - (most + 1) // 2 :]}"


def number(value: float) -> str:
    for size, suffix in ((1e9, "G"), (1e6, "M"), (1e3, "k")):
        if max(size, 1e4) <= abs(value) < 1e12:
            return f"{value / size:.4g}{suffix}"
    return f"{value + 0.0:.5g}"


@dataclass(frozen=True)
class Axis:
    title: str
    low: float
    high: float
    ticks: Sequence[tuple[float, str]]
    log: bool = False

    @classmethod
    def between(cls, title: str, low: float, high: float, margin: float = 0.0) -> "Axis":
        span = high - low or abs(low) or 1.0
        power = 10.0 ** math.floor(math.log10(span / 5))
        step = next(size * power for size in (1, 2, 5, 10) if span / (size * power) <= 5.5)
        high, low = low + span * (1 + margin), low - span * margin
        values = np.arange(math.ceil(low / step - 1e-9), math.floor(high / step + 1e-9) + 1) * step
        return cls(title, low, high, [(value, number(value)) for value in values])

    @classmethod
    def of_numbers(cls, title: str, values: Floats) -> "Axis":
        low, middle, high = map(float, np.quantile(values, [0, 0.5, 1]))
        if low <= 0 or high < 20 * low or high - middle < LOPSIDED * (middle - low):
            return cls.between(title, low, high, 0.04)
        powers = range(math.floor(math.log10(low)), math.ceil(math.log10(high)) + 1)
        steps = (1, 3) if len(powers) < 5 else (1,)
        ticks = [step * 10.0**power for power in powers[:: len(powers) // 7 + 1] for step in steps]
        margin = (high / low) ** 0.04
        shown = [(tick, number(tick)) for tick in ticks if low / margin <= tick <= high * margin]
        return cls(f"{title} (log)", low / margin, high * margin, shown, log=True)

    @classmethod
    def of_categories(cls, title: str, labels: Sequence[str]) -> "Axis":
        ticks = [(float(at), short(label, 16)) for at, label in enumerate(labels)]
        return cls(title, -0.5, len(labels) - 0.5, ticks[:: len(labels) // 15 + 1])

    def share(self, values: Any) -> Any:
        """How far along the axis each value lies, from 0 to 1."""
        if self.log:
            return np.log(values / self.low) / math.log(self.high / self.low)
        return (values - self.low) / (self.high - self.low)


class Plot:
    """Two axes, and the room between them."""

    def __init__(self, across: Axis, up: Axis, width: int = 340, height: int = 280) -> None:
        self.across, self.up, self.width, self.height = across, up, width, height
        self.left, self.right, self.top = 26 + _longest(up), width - 14.0, 8.0
        self.crowded = _longest(across) * len(across.ticks) > self.right - self.left
        self.bottom = height - (26 + _longest(across) * 0.7 if self.crowded else 36.0)

    def x(self, values: Any) -> Any:
        return self.left + self.across.share(values) * (self.right - self.left)

    def y(self, values: Any) -> Any:
        return self.bottom - self.up.share(values) * (self.bottom - self.top)

    def draw(self, label: str, marks: Iterable[Markup]) -> Markup:
        frame = [
            tag(
                "path",
                d=f"M{self.left:.1f} {self.top}V{self.bottom:.1f}H{self.right}",
                class_="axis",
            )
        ]
        for value, words in self.across.ticks:
            x, slant = self.x(value), ("end", -40) if self.crowded else ("middle", 0)
            frame += [
                line(x, self.bottom, x, self.bottom + 3, "axis"),
                text(words, x, self.bottom + 14, *slant),
            ]
        for value, words in self.up.ticks:
            y = self.y(value)
            frame += [
                line(self.left - 3, y, self.left, y, "axis"),
                text(words, self.left - 5, y + 3.5, "end"),
            ]
        across, up = (
            short(axis.title, int(room / LETTER))
            for axis, room in (
                (self.across, self.right - self.left),
                (self.up, self.bottom - self.top),
            )
        )
        frame.append(text(across, (self.left + self.right) / 2, self.height - 5, class_="title"))
        frame.append(text(up, 11, (self.top + self.bottom) / 2, turn=-90, class_="title"))
        return picture(self.width, self.height, label, *frame, *marks)


def _longest(axis: Axis) -> float:
    return max((width_of(words) for _, words in axis.ticks), default=0)
