"""Evaluate with a fraction of the items."""
