"""The monotone families. Each is `outer(offset + gain x shape(x))`, so it is linear once its shape is fixed."""

import json

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import expit

from benchmetry.calibration.links import from_logit, to_logit

FAMILIES = ("linear", "logit_linear", "saturating", "inverse_saturating", "sigmoid")
LINEAR, LOGIT_LINEAR, SATURATING, INVERSE_SATURATING, SIGMOID = range(len(FAMILIES))
N_PARAMETERS = np.array([2, 2, 3, 3, 4])

# A shape's position and width, as shares of the range of the source's measured scores.
SHAPES = (
    (LINEAR, 0.0, 1.0),
    (LOGIT_LINEAR, 0.0, 1.0),
    *((SATURATING, 0.0, width) for width in (0.1, 0.35, 1.0)),
    *((INVERSE_SATURATING, 1.0, width) for width in (0.15, 0.4, 1.0)),
    *((SIGMOID, position, width) for position in (0.3, 0.5, 0.7) for width in (0.07, 0.15)),
)
SHAPE_FAMILY = np.array([family for family, _, _ in SHAPES])


def shape(family: int, x: np.ndarray, position: ArrayLike, width: ArrayLike, source_percent: ArrayLike) -> np.ndarray:
    """An increasing function of x. The two hyperbolas go on as straight lines on the side of their pole."""
    u = (x - np.asarray(position)) / np.asarray(width)
    if family == LOGIT_LINEAR:
        return np.where(np.asarray(source_percent), to_logit(x), u)
    if family == SATURATING:
        return u / (1 + np.maximum(u, 0))
    if family == INVERSE_SATURATING:
        return u / (1 - np.minimum(u, 0))
    return expit(u) if family == SIGMOID else u


def outer(value: np.ndarray, is_logit: ArrayLike, target_percent: ArrayLike) -> np.ndarray:
    bounded = np.where(np.asarray(is_logit), from_logit(value), np.clip(value, 0, 100))
    return np.where(np.asarray(target_percent), bounded, value)


def describe(family: int, offset: float, gain: float, position: float, width: float, percent: tuple[bool, bool]) -> str:
    """The parameters as JSON, in the form that `evaluate_curve` reads."""
    if family == LINEAR or (family == LOGIT_LINEAR and not percent[0]):
        named = {"intercept": offset - gain * position / width, "slope": gain / width}
    elif family == LOGIT_LINEAR:
        named = {"intercept": offset, "slope": gain}
    else:
        named = {"offset": offset, "gain": gain, "position": position, "width": width}
    source_unit, target_unit = ("percent" if side else "rating" for side in percent)
    return json.dumps({**named, "source_unit": source_unit, "target_unit": target_unit})


def evaluate_curve(family: str, parameters: str, source_scores: ArrayLike) -> np.ndarray:
    """The target scores that a row of `calibrations` gives for these source scores."""
    if family not in FAMILIES:
        raise ValueError(f"There is no family {family!r}; the families are {', '.join(FAMILIES)}.")
    code, named = FAMILIES.index(family), json.loads(parameters)
    offset, gain = (named["intercept"], named["slope"]) if "slope" in named else (named["offset"], named["gain"])
    x = np.asarray(source_scores, float)
    inner = shape(code, x, named.get("position", 0.0), named.get("width", 1.0), named["source_unit"] == "percent")
    return outer(offset + gain * inner, code == LOGIT_LINEAR, named["target_unit"] == "percent")
