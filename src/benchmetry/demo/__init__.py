"""Private. The simulated world that `benchmetry demo` runs on."""
