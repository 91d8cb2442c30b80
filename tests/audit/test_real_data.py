"""What the audit must see in the real data."""

import json

import numpy as np
import polars as pl

from benchmetry import audit
from support import DATA, needs_data

pytestmark = needs_data


def average_precision(priority, truth):
    return np.mean([truth[priority >= value].mean() for value in priority[truth]])


def test_the_swe_fixer_and_prometheus_entries_stand_out():
    lines = (DATA / "mirror/swebench-verified-items/responses.jsonl").read_text().splitlines()
    entries = [json.loads(line) for line in lines]
    found = audit.lineage(pl.DataFrame([entry["responses"] for entry in entries]).to_numpy())
    for pair, name in zip(found.pairs[:2], ("SWE-Fixer", "Prometheus"), strict=True):
        assert all(name in entries[row]["subject_id"] for row in pair)
    assert len(found.pairs) <= 6, "few of the thousands of other pairs are called related"


def test_related_models_stand_out_on_mmlu_pro():
    wide = pl.read_parquet(DATA / "responses/mmlu_pro_answers.parquet").pivot("model", index="item", values="score")
    models = wide.columns[1:]
    pairs = [{models[a], models[b]} for a, b in audit.lineage(wide.drop("item").to_numpy().T).pairs]
    assert {"Meta-Llama-3-70B", "Meta-Llama-3_1-70B"} in pairs
    assert all(len({name.split("-")[0] for name in pair}) == 1 for pair in pairs)


def test_wrong_keys_in_mmlu_come_early_and_the_agreed_answer_is_never_the_key():
    labels = pl.read_csv(DATA / "reference/mmlu_redux_labels.csv")
    long = pl.read_csv(DATA / "responses/mmlu_redux.csv")
    wide = {
        name: long.pivot("item", index="model", values=name)[labels["item"].to_list()] for name in ("correct", "answer")
    }
    review = audit.review_items(wide["correct"].to_numpy(), answers=wide["answer"].to_numpy())
    priority, wrong = review["priority"].to_numpy(), (labels["error_type"] == "wrong_groundtruth").to_numpy()
    ours, plain = (average_precision(order, wrong) for order in (priority, -review["pass_rate"].to_numpy()))
    assert ours > 1.2 * plain, "the order is clearly better than reading the hardest items first"
    unaided = audit.review_items(wide["correct"].to_numpy())["priority"].to_numpy()
    assert ours > 1.15 * average_precision(unaided, wrong), "knowing which answers were chosen clearly helps"
    assert review["other_answer"].count() > 50, "the next line has answers to check"
    assert not (review["other_answer"] == labels["key"]).any()


def test_on_swe_bench_the_order_is_no_worse_than_the_pass_rate():
    wide = pl.read_csv(DATA / "responses/swebench_full.csv").drop("model")
    labels = pl.read_csv(DATA / "reference/swebench_full_labels.csv")
    review = labels.join(audit.review_items(wide.to_numpy(), names=wide.columns), on="item")
    for fault in (review["filter_out"], review["underspecified"] >= 2, review["false_negative"] >= 2):
        ours, plain = (
            average_precision(order.to_numpy(), fault.to_numpy())
            for order in (review["priority"], -review["pass_rate"])
        )
        assert ours >= plain
