"""Item response theory for few models and many items. Response arrays are models x items, with NaN for missing."""

from benchmetry.irt.duplicates import near_duplicates
from benchmetry.irt.fitting import Fit, fit
from benchmetry.irt.items import Items, Scores
from benchmetry.irt.simulation import Simulation, simulate

__all__ = ["Fit", "Items", "Scores", "Simulation", "fit", "near_duplicates", "simulate"]
