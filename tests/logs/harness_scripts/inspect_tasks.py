"""Local Inspect tasks. Run as a script, it evaluates mock models on them."""

import random

from inspect_ai import Epochs, Task, eval, task
from inspect_ai.dataset import MemoryDataset, Sample
from inspect_ai.model import ModelOutput, ModelUsage, get_model
from inspect_ai.scorer import Score, accuracy, choice, includes, scorer
from inspect_ai.solver import generate, multiple_choice

N_QUESTIONS = 24
QUIET = {"display": "none", "log_realtime": False}


def mock_model(name, skill):
    """Stating the usage keeps the mock from downloading a tokenizer."""

    def reply(messages, *_):
        number = int(messages[-1].text.partition("PROMPT-TEXT ")[2].partition("?")[0])
        is_right = random.Random(f"{name}{number}").random() < skill + 0.3 - 0.02 * number
        output = ModelOutput.from_content(name, f"ANSWER: {'ABC'[(number + (not is_right)) % 3]}")
        output.usage = ModelUsage(input_tokens=10, output_tokens=2, total_tokens=12)
        return output

    return get_model(f"mockllm/{name}", custom_outputs=reply, access_key="SECRET-VALUE")


def questions(count, named=True):
    return MemoryDataset(
        [
            Sample(f"PROMPT-TEXT {n}?", ["x", "y", "z"], "ABC"[n % 3], id=f"q:{n}" if named else None)
            for n in range(count)
        ]
    )


@task
def toy_choices(name="sim-new", skill=0.5):
    return Task(questions(N_QUESTIONS), solver=multiple_choice(), scorer=choice(), model=mock_model(name, skill))


@scorer(metrics=[accuracy()])
def by_position():
    async def score(state, target):
        if state.sample_id == "q:4":
            raise RuntimeError("SECRET-VALUE")
        return Score(value={"q:0": "C", "q:1": "P", "q:2": "N", "q:3": float("nan")}[state.sample_id])

    return score


def evaluate(name, folder, dataset, model, **options):
    parts = {"solver": multiple_choice(), "scorer": choice()} | options.pop("parts", {})
    eval(Task(dataset, name=name, model=model, **parts), log_dir=folder, **QUIET, **options)


if __name__ == "__main__":
    for log_format, steps in (("eval", (1, 3, 5, 7)), ("json", (2, 4, 6, 8))):
        tasks = [toy_choices(f"sim-{step}", step / 10) for step in steps]
        eval(tasks, log_dir="inspect-logs", log_format=log_format, **QUIET)
    model = mock_model("sim-1", 1)
    rough = {"solver": generate(), "scorer": [by_position(), includes()], "epochs": 2}
    for log_format in ("eval", "json"):
        evaluate("rough", "rough", questions(5), model, parts=rough, fail_on_error=False, log_format=log_format)
    evaluate("halted", "halted", questions(5), model, parts=rough, max_samples=1)
    evaluate("best_of", "best-of", questions(4), model, parts={"epochs": Epochs(2, "pass_at_2")})
    for seed in (1, 2):
        dataset = questions(6, named=False)
        dataset.shuffle(seed)
        evaluate("shuffled", "shuffled", dataset, model)
