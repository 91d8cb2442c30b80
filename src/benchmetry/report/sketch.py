"""Small plots as SVG text. They need no browser and no plotting library, so every run can afford them."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from html import escape
from typing import Literal

from benchmetry.text import printable

BLUE, ORANGE, GREY = "#14607a", "#b1500f", "#8793a0"
_WIDTH, _HEIGHT, _TOP, _BOTTOM, _RIGHT = 560, 300, 56, 256, 540
_LONGEST_LABEL = 44
_LETTER_WIDTH = 6
_CENTRED = 'text-anchor="middle"'


@dataclass(frozen=True)
class Series:
    """Points to mark or join. `spans` gives each point a horizontal interval."""

    name: str
    x: Sequence[float]
    y: Sequence[float]
    style: Literal["dots", "line", "dashed"] = "dots"
    colour: str = BLUE
    spans: Sequence[tuple[float, float]] = ()


@dataclass(frozen=True)
class _Axis:
    lowest: float
    highest: float
    start: float
    end: float

    def at(self, value: float) -> float:
        return round(self.start + (value - self.lowest) / (self.highest - self.lowest) * (self.end - self.start), 1)

    def ticks(self) -> list[float]:
        rough = (self.highest - self.lowest) / 6
        power = 10 ** math.floor(math.log10(rough))
        step = next(size * power for size in (1, 2, 5, 10) if size * power >= rough)
        return [i * step for i in range(math.ceil(self.lowest / step), math.floor(self.highest / step) + 1)]


def sketch(title: str, series: Sequence[Series], x_label: str, y_label: str = "", rows: Sequence[str] = ()) -> str:
    """With `rows`, a point's y is the number of its row, and the first row is on top."""
    labels = [_shortened(row) for row in rows]
    left = 20 + _LETTER_WIDTH * max(map(len, labels)) if rows else 56
    x = _axis([v for one in series for v in (*one.x, *(end for span in one.spans for end in span))], left, _RIGHT)
    y = _Axis(-0.5, len(rows) - 0.5, _TOP, _BOTTOM) if rows else _axis([v for s in series for v in s.y], _BOTTOM, _TOP)
    marks = [_text(12, 20, _shortened(title, 76), 'font-size="13" font-weight="bold"')]
    for tick in x.ticks():
        marks += [_path(f"M{x.at(tick)} {_TOP}V{_BOTTOM}"), _text(x.at(tick), _BOTTOM + 15, f"{tick:g}", _CENTRED)]
    for tick, label in enumerate(labels) if rows else ((tick, f"{tick:g}") for tick in y.ticks()):
        marks += [_path(f"M{left} {y.at(tick)}H{_RIGHT}"), _text(left - 6, y.at(tick) + 4, label, 'text-anchor="end"')]
    marks.append(_text((left + _RIGHT) / 2, _HEIGHT - 10, x_label, _CENTRED))
    marks.append(_text(-(_TOP + _BOTTOM) / 2, 18, y_label, f'{_CENTRED} transform="rotate(-90)"'))
    key = 16
    for one in series:
        points = [(x.at(across), y.at(up)) for across, up in zip(one.x, one.y, strict=True)]
        for (lo, hi), (_, up) in zip(one.spans, points, strict=False):
            marks.append(_path(f"M{x.at(lo)} {up}H{x.at(hi)}", one.colour, 1.5))
        sample = [(key + 8.0, 37.0)] if one.style == "dots" else [(key, 37.0), (key + 16.0, 37.0)]
        marks += [_drawn(one, points), _drawn(one, sample), _text(key + 21, 41, one.name)]
        key += 34 + _LETTER_WIDTH * len(one.name)
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{_WIDTH}" height="{_HEIGHT}" viewBox="0 0 {_WIDTH} {_HEIGHT}" '
        f'font-family="Arial,sans-serif" font-size="11" fill="#1d242b">'
        f'<rect width="100%" height="100%" rx="6" fill="#fff"/>{"".join(marks)}</svg>'
    )


def _axis(values: Sequence[float], start: float, end: float) -> _Axis:
    margin = (max(values) - min(values)) / 25 or 1
    return _Axis(min(values) - margin, max(values) + margin, start, end)


def _drawn(series: Series, points: Sequence[tuple[float, float]]) -> str:
    if series.style == "dots":
        return _path("".join(f"M{x} {y}h0" for x, y in points), series.colour, 7, 'stroke-linecap="round"')
    dashes = 'stroke-dasharray="5 4"' if series.style == "dashed" else ""
    return _path("M" + "L".join(f"{x} {y}" for x, y in points), series.colour, 2, dashes)


def _path(moves: str, colour: str = "#e6e3dc", width: float = 1, more: str = "") -> str:
    return f'<path d="{moves}" fill="none" stroke="{colour}" stroke-width="{width}" {more}/>'


def _text(x: float, y: float, text: str, more: str = "") -> str:
    return f'<text x="{x:g}" y="{y:g}" {more}>{escape(printable(text))}</text>'


def _shortened(text: str, most: int = _LONGEST_LABEL) -> str:
    """Names often differ only at their ends, so the middle goes."""
    return text if len(text) <= most else f"{text[: most // 2]}…{text[1 - most // 2 :]}"
