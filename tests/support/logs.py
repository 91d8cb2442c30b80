"""Small invented logs in each harness's layout, and a way to read them as `run` does."""

import json
import zipfile

from benchmetry.settings.reading import ReadOptions
from benchmetry.sources.detect import discover, read_documents
from benchmetry.sources.reading import Document

STAMP = "2025-03-04T05-06-07.123456"
SECRET, PROMPT = "SECRET-VALUE", "PROMPT-TEXT"


def read_all(path, **options):
    bundles = discover([path]).bundles
    return [read_documents([Document(str(file), file) for file in each], ReadOptions(**options)) for each in bundles]


def read(path, **options):
    (reading,) = read_all(path, **options)
    return reading


def rows(reading, table, *columns):
    selected = reading.rows(table).select(columns)
    return selected.to_series().to_list() if len(columns) == 1 else selected.rows()


def everything(reading):
    """All text that can reach a table or the terminal."""
    return repr([[frame.rows() for frame in reading.tables.values()], reading.notes, reading.warnings])


def write(path, content):
    """JSON, or JSON Lines when the name says so."""
    path.parent.mkdir(parents=True, exist_ok=True)
    values = content if path.suffix == ".jsonl" else [content]
    path.write_text("".join(json.dumps(value, ensure_ascii=False) + "\n" for value in values), encoding="utf-8")
    return path


def lm_eval_sample(doc_id, **fields):
    return {"doc_id": doc_id, "doc": {"question": f"{PROMPT}\u2028?"}, "target": "4", "filtered_resps": ["4"], **fields}


def lm_eval_log(folder, samples=None, stamp=STAMP, **fields):
    log = {
        "results": {"sums": {"alias": "sums", "exact_match,none": 0.5, "exact_match_stderr,none": "N/A"}},
        "configs": {"sums": {"output_type": "generate_until", "doc_to_text": PROMPT}},
        "n-shot": {"sums": 5},
        "n-samples": {"sums": {"original": 2, "effective": 2}},
        "config": {"model": "hf", "model_args": f"pretrained=sim/toy,token={SECRET}"},
        "date": 1741064767.1,
    }
    if samples is None:
        samples = {"sums": [lm_eval_sample(0, exact_match=True), lm_eval_sample(1, exact_match=0.0)]}
    for task, lines in samples.items():
        write(folder / f"samples_{task}_{stamp}.jsonl", lines)
    return write(folder / f"results_{stamp}.json", log | fields)


def inspect_sample(sample_id, value, **fields):
    usage = {"sim/toy": {"total_tokens": 10, "total_cost": 0.5}, "sim/judge": {"total_tokens": 900, "total_cost": 9}}
    scores = {"match": {"value": value, "answer": "B", "explanation": PROMPT}}
    sample = {"id": sample_id, "epoch": 1, "input": PROMPT, "target": "B", "scores": scores, "model_usage": usage}
    return sample | {"total_time": 2.5, **fields}


def inspect_log(samples, accuracy=0.5, **spec):
    """The JSON form, as a dictionary."""
    dataset = {"samples": len({sample["id"] for sample in samples})}
    defaults = {"run_id": "r", "created": "2025-03-04T23:30:00-05:00", "task": "suite/sums", "model": "sim/toy"}
    scores = [{"name": "match", "scorer": "match", "metrics": {"accuracy": {"value": accuracy}}}]
    return {
        "status": "success",
        "eval": defaults | {"dataset": dataset, "model_args": {"api_key": SECRET}} | spec,
        "plan": {"steps": [{"solver": "generate", "params": {"template": PROMPT}}]},
        "results": {"total_samples": len(samples), "scores": scores},
        "samples": samples,
    }


def inspect_archive(path, log, finished=True):
    path.parent.mkdir(parents=True, exist_ok=True)
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("_journal/start.json", json.dumps({"eval": log["eval"], "plan": log["plan"]}))
        for sample in log["samples"]:
            archive.writestr(f"samples/{sample['id']}_epoch_{sample['epoch']}.json", json.dumps(sample))
        if finished:
            archive.writestr("summaries.json", json.dumps(log["samples"]))
            archive.writestr("header.json", json.dumps({key: log[key] for key in log if key != "samples"}))
    return path


def helm_stat(name, mean, split="test", **qualifiers):
    return {"name": {"name": name, "split": split, **qualifiers}, "count": 2, "sum_squared": 0, "mean": mean}


def helm_run(folder, cap=1000):
    """Two test instances in two trials, a perturbed copy of one, and a validation instance."""
    typo = {"perturbation": {"name": "typos"}}
    adapter = {"method": "multiple_choice_joint", "model": "sim/toy", "max_eval_instances": cap, "instructions": PROMPT}
    scenario = {"args": {"subject": "sums", "api_key": SECRET}}
    write(folder / "run_spec.json", {"name": "quiz:model=sim_toy", "scenario_spec": scenario, "adapter_spec": adapter})
    stats = [
        helm_stat("exact_match", 0.1, **typo),
        helm_stat("exact_match", 1, "valid"),
        helm_stat("exact_match", 0.75),
    ]
    write(folder / "stats.json", [*stats, helm_stat("num_instances", 2), helm_stat("num_instances", 1, "valid")])
    attempts = [("id0", 0, 1), ("id0", 1, 1), ("id1", 0, 0), ("id1", 1, 1)]
    entries = [
        {"instance_id": item, "train_trial_index": trial, "stats": [helm_stat("exact_match", score)]}
        for item, trial, score in attempts
    ]
    entries += [
        {"instance_id": "id0", **typo, "stats": [helm_stat("exact_match", 0, **typo)]},
        {"instance_id": "id2", "stats": [helm_stat("exact_match", 1, "valid")]},
        {"instance_id": "id0", "stats": [helm_stat("num_prompt_tokens", 30)]},
    ]
    write(folder / "per_instance_stats.json", entries)
    references = [{"output": {"text": "four"}, "tags": ["correct"]}, {"output": {"text": "five"}}]
    requests = [
        {
            "instance": {"id": item, "input": {"text": PROMPT}, "references": references},
            "train_trial_index": trial,
            "output_mapping": {"A": "four", "B": "five"},
            "result": {"success": True, "completions": [{"text": " A" if score else " B"}]},
        }
        for item, trial, score in attempts
    ]
    write(folder / "scenario_state.json", {"adapter_spec": adapter, "request_states": requests})
    return folder


def eee_entry(name, score, dataset="sums", **metric):
    config = {"evaluation_description": "accuracy", "lower_is_better": False, "min_score": 0, "max_score": 1} | metric
    data = {"dataset_name": dataset}
    return {"evaluation_name": name, "source_data": data, "metric_config": config, "score_details": {"score": score}}


def eee_record(path, entries, source_type="documentation", **fields):
    record = {
        "schema_version": "0.3.0",
        "evaluation_id": "board/sim_toy/1",
        "retrieved_timestamp": "1777613486.9",
        "source_metadata": {"source_name": "Sim board", "source_type": source_type},
        "model_info": {"id": "sim/toy", "additional_details": {"model_args": f"api_key={SECRET}"}},
        "evaluation_results": entries,
    }
    return write(path, record | fields)


def eee_sample(sample_id, score, **fields):
    return {
        "schema_version": "0.3.0",
        "evaluation_id": "reconverted",
        "evaluation_name": "sums",
        "sample_id": sample_id,
        "input": {"raw": PROMPT, "reference": ["B"]},
        "answer_attribution": [{"extracted_value": "C", "is_terminal": True}],
        "evaluation": {"score": score, "is_correct": score > 0},
        "token_usage": {"total_tokens": 7},
        "performance": {"latency_ms": 1500},
    } | fields


def swebench_report(path, total=5, **fields):
    report = {
        "total_instances": total,
        "resolved_instances": 2,
        "resolved_ids": ["sim__toy-1", "sim__toy-2"],
        "unresolved_ids": ["sim__toy-3"],
        "empty_patch_ids": ["sim__toy-4"],
        "error_ids": ["sim__other-5"],
    }
    return write(path, report | fields)
