"""Audit a benchmark's items and models."""
