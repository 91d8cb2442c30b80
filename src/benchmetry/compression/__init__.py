"""Predict a full score from a fraction of the items. Response arrays are runs x items, with NaN for missing."""

from benchmetry.compression.adaptive import AdaptiveTest, Progress
from benchmetry.compression.evaluation import Evaluation, evaluate
from benchmetry.compression.prediction import Prediction
from benchmetry.compression.selection import Subset, select

__all__ = ["AdaptiveTest", "Evaluation", "Prediction", "Progress", "Subset", "evaluate", "select"]
