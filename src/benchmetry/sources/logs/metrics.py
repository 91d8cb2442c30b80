"""What a metric's name says about its scale, where a log does not say or only has a default."""

import re

# Their values can fall between 0 and 1 without being proportions.
_NO_PROPORTION = re.compile(
    r"perplexity|bits.per|brier|likelihood|logprob|^(sacre)?bleu$|^bleu_(max|diff)|^rouge\w_(max|diff)|^chrf"
    r"|(?<![a-z])(ppl|bpb|loss|ter|wer|cer|mcc|elo|rmse|mse|mae)(?![a-z])",
    re.I,
)
_LOWER_IS_BETTER = re.compile(
    r"perplexity|bits.per|brier|error.rate|(?<![a-z])(ppl|bpb|loss|ter|wer|cer|rmse|mse|mae)(?![a-z])", re.I
)
_ACCURACY = re.compile(r"(?<![a-z])(acc|accuracy|p?q?em|(exact|extractive).match|f1)(?![a-z])|(pass|avg|maj)@", re.I)
_SPREAD = re.compile(r"stderr|^(std|stddev|var|variance)$", re.I)


def is_proportion(metric: str) -> bool:
    return not _NO_PROPORTION.search(metric)


def higher_is_better(metric: str) -> bool | None:
    """False for an error or a loss. Of any other metric, the name does not say."""
    return False if _LOWER_IS_BETTER.search(metric) else None


def is_accuracy(metric: str) -> bool:
    return bool(_ACCURACY.search(metric))


def is_spread(metric: str) -> bool:
    """It measures another metric's uncertainty, and is no score."""
    return bool(_SPREAD.search(metric))
