"""Private. Readers for evaluation harnesses' logs."""

from benchmetry.sources.reading import Reader

READERS: tuple[Reader, ...] = ()
