"""Private. Several abilities at once, from responses or from scores."""
