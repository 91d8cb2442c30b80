"""Private. The job's stages: each loads tables, calls the library and returns tables."""
