"""Private. Readers for evaluation harnesses' logs."""
