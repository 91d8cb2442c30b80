"""Private. The project folder: stored tables, releases and the DuckDB file."""
