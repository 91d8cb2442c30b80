"""Write local tasks to ./tasks, and run lm-evaluation-harness's dummy model on them as eight revisions."""

import json
from pathlib import Path

from lm_eval import simple_evaluate
from lm_eval.loggers import EvaluationTracker
from lm_eval.tasks import TaskManager

TASKS = Path("tasks").resolve()


def write_task(name, documents, **config):
    data = TASKS / f"{name}.jsonl"
    data.write_text("".join(json.dumps(document) + "\n" for document in documents))
    source = {"dataset_path": "json", "dataset_kwargs": {"data_files": {"test": str(data)}}, "test_split": "test"}
    (TASKS / f"{name}.yaml").write_text(json.dumps({"task": name, "doc_to_text": "question", **source, **config}))


def write_tasks():
    TASKS.mkdir()
    for name, size in (("toy_sums", 24), ("toy_products", 12)):
        documents = [
            {"question": f"PROMPT-TEXT\u2028{number}?", "options": ["a", "bb", "cccc"], "right": number % 3}
            for number in range(size)
        ]
        metrics = [
            {"metric": metric, "aggregation": "mean", "higher_is_better": True} for metric in ("acc", "acc_norm")
        ]
        write_task(
            name,
            documents,
            output_type="multiple_choice",
            doc_to_choice="options",
            doc_to_target="right",
            metric_list=metrics,
        )
    aggregates = [{"metric": metric, "weight_by_size": False} for metric in ("acc", "acc_norm")]
    group = {"group": "toy", "task": ["toy_sums", "toy_products"], "aggregate_metric_list": aggregates}
    (TASKS / "toy.yaml").write_text(json.dumps(group))

    # The dummy model always says "lol", so one filter is right on three documents in four and the other on one.
    filters = [
        {"name": name, "filter": [{"function": "regex", "regex_pattern": pattern}, {"function": "take_first"}]}
        for name, pattern in (("whole", "(lol)"), ("vowel", "(o)"))
    ]
    write_task(
        "toy_words",
        [{"question": f"PROMPT-TEXT {number}?", "word": "lol" if number % 4 else "o"} for number in range(8)],
        output_type="generate_until",
        doc_to_target="word",
        generation_kwargs={"until": ["."]},
        filter_list=filters,
        metric_list=[{"metric": "exact_match", "aggregation": "mean", "higher_is_better": True}],
    )


write_tasks()
manager = TaskManager(include_path=str(TASKS), include_defaults=False)
for step in range(1, 9):
    tracker = EvaluationTracker(output_path="lm-eval-logs")
    results = simple_evaluate(
        model="dummy",
        model_args=f"pretrained=sim/toy,revision=step{step},api_key=SECRET-VALUE",
        tasks=["toy", "toy_words"] if step == 1 else ["toy"],
        task_manager=manager,
        evaluation_tracker=tracker,
        random_seed=step,
        bootstrap_iters=10,
    )
    samples = results.pop("samples")
    tracker.save_results_aggregated(results, samples)
    for task, rows in samples.items():
        tracker.save_results_samples(task, rows)
