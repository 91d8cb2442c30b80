"""Per-task results on GSO, from its authors' runs of OpenHands."""

from benchmetry.conventions import INDEPENDENT
from benchmetry.sources.public.responses import bank_of_subjects

_FACTS = {"harness": "OpenHands", "measured_by": INDEPENDENT}
SOURCE = bank_of_subjects("GSO", "gso", "gso", lambda subject: {"model": subject, **_FACTS})
