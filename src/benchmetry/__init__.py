"""Benchmetry: LLM evaluation results as measurements that say how far they can be trusted.

The public Python API is what `calibration`, `irt`, `audit`, `compression` and `comparison` list in `__all__`.
Every other name and module is private and may change.
"""
