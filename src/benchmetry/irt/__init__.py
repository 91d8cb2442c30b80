"""Item response theory for few models and many items."""
