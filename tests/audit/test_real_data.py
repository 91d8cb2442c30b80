"""What the audit must see in the real data."""

import json

import polars as pl

from benchmetry import audit
from support import DATA, needs_data

pytestmark = needs_data


def test_the_swe_fixer_and_prometheus_entries_stand_out():
    lines = (DATA / "mirror/swebench-verified-items/responses.jsonl").read_text().splitlines()
    entries = [json.loads(line) for line in lines]
    found = audit.lineage(pl.DataFrame([entry["responses"] for entry in entries]).to_numpy())
    for pair, name in zip(found.pairs[:2], ("SWE-Fixer", "Prometheus"), strict=True):
        assert all(name in entries[row]["subject_id"] for row in pair)
    assert len(found.pairs) <= 6


def test_wrong_keys_in_mmlu_come_early_and_the_agreed_answer_is_never_the_key():
    labels = pl.read_csv(DATA / "reference/mmlu_redux_labels.csv")
    long = pl.read_csv(DATA / "responses/mmlu_redux.csv")
    wide = {
        name: long.pivot("item", index="model", values=name)[labels["item"].to_list()] for name in ("correct", "answer")
    }
    review = audit.review_items(wide["correct"].to_numpy(), answers=wide["answer"].to_numpy())
    priority, wrong = review["priority"].to_numpy(), (labels["error_type"] == "wrong_groundtruth").to_numpy()
    assert sum(wrong[priority >= value].mean() for value in priority[wrong]) / wrong.sum() >= 0.45
    assert review["other_answer"].count() > 50
    assert not (review["other_answer"] == labels["key"]).any()
