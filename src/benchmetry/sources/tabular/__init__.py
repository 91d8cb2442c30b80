"""Private. Readers for tables of scores, responses, votes and metadata."""
