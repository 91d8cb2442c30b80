"""Compare models and harnesses."""
