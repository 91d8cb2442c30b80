"""Private. Connectors for the built-in public sources."""
