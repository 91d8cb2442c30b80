import json

import polars as pl
import pytest

from benchmetry.compression.exports import id_list, inspect_sample_ids, lm_eval_samples
from benchmetry.errors import BenchmetryError


def items(*rows):
    return pl.DataFrame(list(rows), dict.fromkeys(("item", "task", "sample_id"), pl.String), orient="row")


def test_lm_eval_gets_sorted_numbers_by_task():
    rows = items(("b/10", "b", "10"), ("a/3", "a", "3"), ("b/9", None, None))
    assert json.loads(lm_eval_samples(rows)) == {"a": [3], "b": [9, 10]}
    assert json.loads(lm_eval_samples(items(("7", None, None)), "mine")) == {"mine": [7]}


def test_inspect_gets_scoped_and_escaped_ids():
    assert inspect_sample_ids(items(("x", "t", "x"), ("y*", "t", "y*"))) == "x,y[*]"
    assert inspect_sample_ids(items(("t/1", "t", "1"), ("u/1", "u", "1"))) == "t:1,u:1"
    assert inspect_sample_ids(items(("repo__bug-1", None, None))) == "repo__bug-1"


@pytest.mark.parametrize(
    ("write", "row", "cause"),
    [
        (lm_eval_samples, ("q-1", None, None), "doc_id"),
        (lm_eval_samples, ("7", None, None), "--task"),
        (inspect_sample_ids, ("3", "t", None), "stable"),
        (inspect_sample_ids, ("a,b", "t", "a,b"), "split"),
        (id_list, ("a\nb", None, None), "line break"),
    ],
)
def test_an_id_that_the_tool_would_misread_is_refused(write, row, cause):
    with pytest.raises(BenchmetryError, match=cause):
        write(items(row))
