"""Private. The HTML report."""
