"""Private. The simulated world that  runs on."""
