"""Numbers as people write them: `85%`, `85,2`, `1 234`, `85.2 ± 1.1`, `**85.2**`, `85.2*`, `N/A` and dashes.

Also the words that stand for a number, such as `yes` and `pass`. A cell may be huge, so no pattern may backtrack far.
"""

import math
import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import polars as pl
from numpy.typing import NDArray

from benchmetry.errors import InputError
from benchmetry.settings.reading import DecimalMark
from benchmetry.sources.tabular.grid import Floats, Habit, Mask

_MISSING = re.compile(
    r"(?i)|[-\u2010-\u2015\u2212]++|[.?/_]|\.\.\.|…|#?n\s?[/.]?\s?[ad]\.?|<na>|nan|nat|null|\(null\)|none|nil|\\N"
    r"|tb[ad]|missing|unknown|pending|not (available|applicable|run|reported|evaluated|tested)"
)
_FLAGS = {
    **dict.fromkeys(["true", "t", "yes", "y", "wahr", "vrai", "verdadero", "✓", "✔", "✅", "1", "1.0"], True),
    **dict.fromkeys(["false", "f", "no", "n", "falsch", "faux", "falso", "✗", "✘", "❌", "0", "0.0"], False),
}
VERDICTS = {
    **dict.fromkeys(["correct", "pass", "passed", "success", "solved", "resolved", "right"], True),
    **dict.fromkeys(["incorrect", "fail", "failed", "failure", "unsolved", "unresolved", "wrong"], False),
}
_VERDICT = re.compile(rf"(?i)\W*+({'|'.join(VERDICTS)})(?: (?:answer|response|result|solution))?\W*+")
ERRORED = (
    r"(?i:^(err|error|errored|exception|crash|crashed|(api|http|server|network|connection)[ _-]?(error|failure)"
    r"|rate[ _-]?limit(ed)?([ _-]?(error|exceeded))?|(http|error)[ :_-]*(429|5\d\d))$)"
)
UNSCORED = r"(?i:^(unscored|ungraded|skipped|not scored)$)"
_STEP = re.compile(
    r"(?ai)(?:(?:.*[/_-])?(?:checkpoint|ckpt|step|iter)[_-]?)?(?:(\d{1,12})(?:\.0)?|(\d{1,9}(?:\.\d{1,3})?)k)"
)
_AS_ASCII = str.maketrans(
    {chr(ord(each) + 0xFEE0): each for each in "0123456789.,+-%()"} | {"\u2212": "-", "\u2013": "-"}
)
# Names, ids and dates differ from numbers within their first characters.
_NUMBER_START = r"^(?:US|</?\w{1,6}>|[\W_])*\d[\d.,]*(?:$|-\D|[eE]\W?\d+(?:$|[^\da-z])|[^\d.,a-z-])"
_AS_TEXT = re.compile(r"""^(?:'|="?)(.*?)"?$""")
_EMPHASIS = re.compile(r"\*\*|__|`|</?(?:b|u|i|em|strong)>")
_GAP = re.compile(r"[ \u00a0\u202f\u2009'\u2019]")
_GROUPED = rf"[0-9]{{1,3}}(?:{_GAP.pattern}[0-9]{{3}})++(?:[.,][0-9]++)?"
_DIGITS = rf"(?:{_GROUPED}|[0-9][0-9.,]*+|[.,][0-9]++)(?:[eE][-+]?[0-9]++)?"
_FOOTNOTE = r"(?:\s*+(?:[*\u2217†‡§¶↑↓¹²³⁴-⁹]|\\\*|\[\^?[0-9a-z]{1,3}\]|<sup>[^<]*+</sup>))*+"
_CELL = re.compile(
    rf"(?:US)?\$?\s*+(?P<value>[-+]?{_DIGITS})\s*+(?P<percent>%)?{_FOOTNOTE}\s*+"
    rf"(?:\(?\s*+(?:±|\+/?-|\$?\\pm\$?)\s*+(?P<error>{_DIGITS})\s*+(?P<error_percent>%)?\)?"
    rf"|\(?\+{_DIGITS}\s*+/\s*+-{_DIGITS}\)?|[(\[](?:[^()\[\]0-9]*+[0-9][^()\[\]]*+|[-↑↓▲▼])[)\]])?"
    rf"{_FOOTNOTE}(?:\s*+(?:\$|USD))?"
)
_PATTERN = r"[-+]?(?:[1-9][0-9]{{0,2}}(?:{group}[0-9]{{2,3}})*{group}[0-9]{{3}}|[0-9]*+)(?:{mark}[0-9]*+)?(?:[eE].+)?"
_WITH_POINT = re.compile(_PATTERN.format(group=",", mark=r"\."))
_WITH_COMMA = re.compile(_PATTERN.format(group=r"\.", mark=","))
_EITHER = re.compile(r"^[-+]?[1-9][0-9]{0,2}[.,][0-9]{3}$")


class Marks(NamedTuple):
    """How to read `1.234` and `1,234`; every other spelling speaks for itself. `only` refuses the other mark."""

    point_groups: bool = False
    comma_groups: bool = True
    only: DecimalMark | None = None


def is_missing(text: str) -> bool:
    return bool(_MISSING.fullmatch(text))


def as_flag(text: str) -> bool | None:
    return _FLAGS.get(text.lower())


def as_step(text: str) -> int | None:
    """The training step in `2000`, `2,000`, `2k` or `checkpoint-2000`."""
    found = _STEP.fullmatch(re.sub("[, ]", "", text))
    return found and round(float(found[1]) if found[1] else 1000 * float(found[2]))


def _verdict(text: str) -> bool | None:
    """For a word such as `true`, `pass` or `incorrect`."""
    return VERDICTS.get(word[1].lower()) if (word := _VERDICT.fullmatch(text)) else as_flag(text)


def _parts(text: str) -> re.Match[str] | None:
    if parts := _CELL.fullmatch(text):
        return parts
    bare = _EMPHASIS.sub("", _AS_TEXT.sub(r"\1", text.strip().translate(_AS_ASCII)))
    return _CELL.fullmatch(bare[1:-1] if bare.startswith(("*", "_")) and bare.endswith(("*", "_")) else bare)


def _value(written: str, marks: Marks) -> float:
    digits = _GAP.sub("", written)
    point, comma = _WITH_POINT.fullmatch(digits), _WITH_COMMA.fullmatch(digits)
    if point and comma:
        by_comma = not marks.comma_groups if "," in digits else marks.point_groups
    elif (point and marks.only != "comma") or (comma and marks.only != "point"):
        by_comma = bool(comma)
    else:
        return math.nan
    value = float(digits.replace(".", "").replace(",", ".") if by_comma else digits.replace(",", ""))
    return value if math.isfinite(value) else math.nan


def parse_number(text: str, marks: Marks) -> tuple[float, float, bool]:
    """The value, the error after a ±, and whether there is a percent sign. NaN stands for none."""
    if not (parts := _parts(text)):
        return math.nan, math.nan, False
    error = _value(parts["error"], marks) if parts["error"] else math.nan
    return _value(parts["value"], marks), error, bool(parts["percent"] or parts["error_percent"])


@dataclass(frozen=True)
class Numbers:
    """What `parse_number` says of each of some texts. One that has no value and is not `missing` is `unreadable`.

    A text is `ornate` if it starts as a number and holds more than digits and a decimal mark.
    """

    texts: pl.Series
    value: Floats
    error: Floats
    percent: Mask
    ornate: Mask
    digitless: Mask
    state: Mask
    """It says why there is no result."""

    def _of_words(self, function: Callable[[str], object], dtype: type) -> NDArray[Any]:
        """A function of the texts that have no digit. It is NaN or false for the others."""
        found: NDArray[Any] = np.full(len(self.value), None, dtype)
        found[self.digitless] = np.array([function(text) for text in self.texts.filter(self.digitless)], dtype)
        return found

    @cached_property
    def missing(self) -> Mask:
        return self._of_words(_MISSING.fullmatch, bool)

    @property
    def excused(self) -> Mask:
        return self.missing | self.state

    @property
    def unreadable(self) -> Mask:
        return np.isnan(self.value) & ~self.missing

    @cached_property
    def result(self) -> Floats:
        """The value, with a percentage as a share of 1, or else 1 or 0 for a verdict."""
        return np.where(np.isnan(self.value), self._of_words(_verdict, float), self.value / (1 + 99 * self.percent))


def _plain(texts: pl.Series) -> Floats:
    values = texts.cast(pl.Float64, strict=False).to_numpy()
    return np.where(np.isfinite(values), values, np.nan)


def parse_numbers(texts: pl.Series, marks: Marks = Marks()) -> Numbers:  # noqa: B008 (it is a tuple)
    """Nearly every number of a large file is only digits and a mark that leaves no doubt. Polars casts those."""
    value, error = _plain(texts), np.full(len(texts), np.nan)
    percent, ornate, state = np.zeros((3, len(texts)), bool)
    digitless = np.isnan(value)
    if marks.point_groups or marks.only == "comma":
        value[texts.str.contains(".", literal=True).to_numpy()] = np.nan
    rest = np.isnan(value)
    if any(others := texts.filter(rest)):
        text = pl.first()
        by_comma = text.str.contains(r"^[-+]?[0-9]+,[0-9]+$") & ~text.str.contains(_EITHER.pattern)
        digits, starts, words, states = others.to_frame().select_seq(
            digits=pl.when(by_comma, marks.only != "point").then(text.str.replace(",", ".", literal=True)),
            starts=text.str.contains(_NUMBER_START),
            words=~text.str.contains(r"\d"),
            states=text.str.contains(f"{ERRORED}|{UNSCORED}"),
        )
        value[rest], digitless[rest], state[rest] = _plain(digits), words.to_numpy(), states.to_numpy()
        ornate[rest] = starts.to_numpy() & np.isnan(value[rest])
        parsed = np.fromiter((parse_number(text, marks) for text in texts.filter(ornate)), np.dtype((float, 3)))
        value[ornate], error[ornate], percent[ornate] = parsed.T
    return Numbers(texts, value, error, percent, ornate, digitless, state)


def has_decimal_comma(texts: pl.Series) -> bool:
    return any(re.fullmatch(r"-?[0-9]+,[0-9]{1,2}", text) for text in texts.filter(np.isnan(_plain(texts))))


def find_marks(
    texts: pl.Series, name: str, *, stated: DecimalMark | None = None, habit: Habit = "point", counts: bool = False
) -> Marks:
    """Settle `1.234` and `1,234` from the table's other numbers, or refuse. `counts` says that thousands are usual."""
    typed = habit == "typed"
    if stated and not typed:
        return Marks(stated == "comma", stated == "point", stated)
    plain = ~np.isnan(_plain(texts))
    if habit != "comma" and not any("," in text for text in texts.filter(~plain)):
        return Marks()
    digits = [*texts.filter(plain), *(_GAP.sub("", p["value"]) for p in map(_parts, texts.filter(~plain)) if p)]
    fits = {(bool(_WITH_POINT.fullmatch(each)), bool(_WITH_COMMA.fullmatch(each))) for each in digits}
    says_point, says_comma = (True, False) in fits, (False, True) in fits
    if stated or says_point != says_comma:
        by_comma = stated == "comma" if stated else says_comma
        return Marks(by_comma and not says_point, not by_comma)
    doubtful = [each for each in filter(_EITHER.fullmatch, digits) if "," in each or not typed]
    commas = [each.lstrip("+-") for each in doubtful if "," in each]
    if not says_point and habit != "comma":
        thousands = habit != "unknown" and all(each[1] == "," for each in commas)
        if not commas or counts or thousands:
            return Marks()
    if not doubtful:
        return Marks()
    example = min(doubtful)
    whole, fraction = example.replace(",", ".").split(".")
    cause = f"{example} could mean {whole}{fraction} or {whole} and {fraction} thousandths"
    raise InputError(name, f"{cause}; name the decimal mark with --decimal point or --decimal comma")
