"""Fill missing scores by monotone calibrations."""
