"""Paired comparisons of runs, and ratings from pairwise votes."""

from benchmetry.comparison.paired import Comparison, compare, compare_all
from benchmetry.comparison.preferences import Preferences, bradley_terry

__all__ = ["Comparison", "Preferences", "bradley_terry", "compare", "compare_all"]
