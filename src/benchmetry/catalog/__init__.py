"""Private. Names, metadata and reconciliation."""
