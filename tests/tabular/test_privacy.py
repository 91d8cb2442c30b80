"""Prompts and secrets stay out of every table and every message."""

import pytest

from benchmetry.sources.secrets import names_a_secret, redact
from support.tabular import as_csv, read, responses, scores

SECRET = "sk-" + "planted" * 4
PROMPT = "Which planted prompt, if any, is the capital of France?"


@pytest.mark.parametrize(
    "table",
    [
        [
            ["model", "benchmark", "score", "origin", "harness", "api_key", "prompt"],
            ["a", "x", 50, "https://me:planted@example.org/a?sig=planted", f"vllm,api_key={SECRET}", "planted", PROMPT],
            ["b", "x", "high", SECRET, "token: planted", "planted", PROMPT],
            ["c", "x", 50, "", "", "planted", PROMPT, "one cell too many"],
        ],
        [
            ["model", "question", "correct", "answer", "target", "response"],
            ["a", PROMPT, 1, PROMPT, PROMPT, PROMPT],
            ["b", "planted?", "maybe", "planted", "B", PROMPT],
        ],
        [["model", PROMPT, "q2"], ["a", 1, 0], ["b", "maybe", 1]],
        [["left", "right", "winner", "prompt"], ["a", "b", "left", "planted text"], ["a", "b", "?!", "planted"]],
        [["model", "developer", "hf_token", "system_prompt", "endpoint"], ["a", "Acme", "planted", "planted", SECRET]],
    ],
    ids=["scores", "responses", "matrix", "votes", "models"],
)
def test_nothing_planted_is_copied(table):
    reading = read(as_csv(table))
    everything = [frame.rows() for frame in reading.tables.values()], reading.notes, reading.warnings
    assert reading.accepted
    assert "planted" not in repr(everything)


def test_a_question_is_the_same_item_wherever_it_occurs():
    table = [["model", "question", "correct"], ["a", PROMPT, 1], ["b", f" {PROMPT}", 0], ["a", "And of Peru?", 0]]
    first, again, other = responses(read(as_csv(table)), "item")
    assert first == again != other


def test_an_origin_keeps_its_host_and_path():
    reading = read("model,score,source\na,50,https://me:pw@example.org/paper?key=1#t2\n")
    assert scores(reading, "origin") == [("https://example.org/paper",)]


@pytest.mark.parametrize("text", ["gpt-4o-2024-08-06", "task-1234567890123456789", "max_tokens=512", "org/model:free"])
def test_ordinary_names_are_left_alone(text):
    assert redact(text) == text


def test_secret_names():
    assert all(map(names_a_secret, ["api_key", "OPENAI_API_KEY", "hf_token", "apiKey", "password", "auth"]))
    assert not any(map(names_a_secret, ["tokens", "max_tokens", "tokenizer", "author", "key"]))
