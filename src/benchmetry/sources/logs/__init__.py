"""Private. Readers for evaluation harnesses' logs."""

from benchmetry.sources.logs import every_eval_ever, helm, inspect_ai, lm_eval, swebench_reports
from benchmetry.sources.reading import Reader

READERS: tuple[Reader, ...] = (inspect_ai, lm_eval, helm, every_eval_ever, swebench_reports)
