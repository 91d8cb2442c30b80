"""Private. A continuous-response IRT model of the score matrix."""
