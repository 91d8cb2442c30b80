"""Private. The shipped aliases and metadata. Every label in them is model-labelled."""
