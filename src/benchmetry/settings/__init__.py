"""Private. The sections of `benchmetry.toml`, a module each."""
