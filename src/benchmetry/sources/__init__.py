"""Private. Readers that turn files and feeds into frames."""
