"""Work out what a table holds and how it is laid out, or say which option would settle it."""

import re
import shlex
from dataclasses import dataclass, field

import numpy as np

from benchmetry.settings.reading import Kind, Layout
from benchmetry.sources.tabular.body import Body
from benchmetry.sources.tabular.columns import Columns, is_descriptive, is_summary, numeric_columns, profile
from benchmetry.sources.tabular.fields import FIELDS, SPELLINGS, is_field
from benchmetry.sources.tabular.ledger import Ledger, NotResults
from benchmetry.sources.tabular.privacy import listed

_MODEL_NAME = re.compile(
    r"(?i)(?<![a-z])(gpt|claude|gemini|gemma|llama|mistral|mixtral|qwen|deepseek|grok|kimi|glm|olmo|falcon|pythia"
    r"|phi\W?\d|o[134]\b|sonnet|opus|haiku|model(?![a-z]))|\d(\.\d)?b\b"
)
_NUMBERED = re.compile(r"(.*?)\d+")
_VERDICT_HEADERS = ("correct", "iscorrect", "passed", "resolved", "solved", "success")
_LOOSE_ITEM_HEADERS = ("question", "problem", "prompt", "task", "taskname", "sample", "example", "id", "input")
_BESIDE_MODELS = ("harness", "shots", "date", "origin", "temperature", "developer", "released", "modalities")
_BESIDE_TESTS = ("benchmark", "harness", "shots", "unit", "metric", "n_items", "subset", "key", "task", "sample_id")
_NUMERIC_DETAILS = ("shots", "date", "temperature", "released", "n_items", "sample_id", "key")


@dataclass(frozen=True)
class Plan:
    """`fields` gives each field's column. In a matrix, `values` are the columns whose headers name `across`."""

    kind: Kind
    layout: Layout
    fields: dict[str, int]
    values: list[int] = field(default_factory=list)
    across: str | None = None


def _share_of_models(names: list[str]) -> float:
    return float(np.mean([bool(_MODEL_NAME.search(name[:100])) for name in names[:1000]] or [0]))


def _are_numbered(names: list[str]) -> bool:
    """Whether the names are ids, such as q1, q2 and q3."""
    stems = [match[1] if (match := _NUMBERED.fullmatch(name[-100:])) else None for name in names[:1000]]
    return len(stems) >= 3 and None not in stems and len(set(stems)) <= max(1, len(stems) // 10)


class _Planner:
    def __init__(self, body: Body, ledger: Ledger) -> None:
        self.body, self.ledger, self.options = body, ledger, ledger.options
        self.columns = Columns(body, ledger)
        self.keys = self.columns.find_all(("model", "benchmark", "item"))
        if not self.keys and self.columns.find_all(("developer", "released")):
            self.keys = dict(zip(["model"], self.columns.spelt("id", "name"), strict=False))

    def plan(self) -> Plan:
        kind, layout, find = self.options.kind, self.options.layout, self.columns.find
        if kind == "votes" or (kind is None and find("model_a") is not None and find("model_b") is not None):
            return self._votes()
        if kind in ("models", "benchmarks", "items"):
            return self._metadata(kind)
        if layout in ("wide", "transposed"):
            return self._matrix(layout)
        if results := self._result_columns():
            return self._long(results)
        if layout == "long" or ("model" in self.keys and len(self.keys) > 1):
            raise self._lacks("score", "the scores", "; if each column is an item, give --layout wide")
        if kind is None and not self._measures(self.keys) and (described := self._described()):
            return self._metadata(described)
        return self._matrix(None)

    def _lacks(self, field: str, what: str, more: str = "") -> Exception:
        headers = listed(self.body.headers, 40)
        return self.ledger.refusal(f"no header names {what} (it has {headers}); give --column {field}=HEADER{more}")

    def _with_details(self, kind: Kind, fields: dict[str, int]) -> Plan:
        for name, at in self.columns.find_all(name for name in FIELDS[kind] if name not in fields).items():
            if at not in fields.values() or name == "sample_id" or name in self.columns.stated:
                fields[name] = at
        return Plan(kind, "long", fields)

    def _measures(self, taken: dict[str, int]) -> list[int]:
        """The columns of numbers that nothing else explains, and that may therefore be benchmarks or items."""
        headers = self.body.headers
        candidates = [
            at
            for at in self.columns.others([*taken.values(), *self.columns.stated.values()])
            if headers[at] and not is_summary(headers[at]) and not is_descriptive(headers[at])
        ]
        flags = set(candidates) - set(numeric_columns(self.body, candidates, words=False))
        described = bool(self._described())
        return [
            at
            for at in numeric_columns(self.body, candidates)
            if not (described and at in flags) and not self._is_detail(at)
        ]

    def _is_detail(self, at: int) -> bool:
        if self.body.keys[at] in (*SPELLINGS["reasoning"], *SPELLINGS["capability"], *SPELLINGS["agentic"]):
            return profile(self.body.cells[:, at]).binary == 1  # Otherwise it is a benchmark of that name.
        return is_field(self.body.headers[at]) and self.body.keys[at] not in (
            *SPELLINGS["score"],
            *SPELLINGS["harness"],
        )

    def _described(self) -> Kind | None:
        """The kind of thing that the table describes, if it has a key and a field of that kind."""
        kinds: dict[Kind, str] = {"models": "model", "items": "item", "benchmarks": "benchmark"}
        for kind, key in kinds.items():
            if key in self.keys:
                return kind if set(self.columns.find_all(FIELDS[kind])) - set(self.keys) else None
        return None

    def _votes(self) -> Plan:
        plan = self._with_details("votes", {})
        for needed in ("model_a", "model_b", "winner"):
            if needed not in plan.fields and not (needed == "winner" and {"winner_a", "winner_b"} <= set(plan.fields)):
                raise self._lacks(needed, f"the {needed.replace('_', ' ')} of each vote")
        return plan

    def _metadata(self, kind: Kind) -> Plan:
        key = kind.removesuffix("s")
        found = [self.keys[key]] if key in self.keys else self.columns.spelt("id", "name")
        if not found:
            raise self._lacks(key, f"the {kind}")
        return self._with_details(kind, {key: found[0]})

    def _result_columns(self) -> dict[str, int]:
        counts = self.columns.find_all(("successes", "trials"))
        total, correct = self.columns.spelt("total"), self.columns.spelt("correct")
        if "score" in self.columns.stated:
            return {"score": self.columns.stated["score"]}
        if total and not self.columns.spelt("score") and (correct or "successes" in counts):
            counts = {"successes": (correct or [0])[0], "trials": total[0], **counts}
        score = self.columns.find("score")
        if len(counts) == 2:
            both = score is not None and score != counts["successes"] and "successes" not in self.columns.stated
            return {**counts, "score": score} if both and score is not None else counts
        if score is None:
            return {}
        rivals = self.columns.spelt(*SPELLINGS["score"])
        if self.body.keys[score] != "score" and len(rivals := numeric_columns(self.body, rivals) or [score]) > 1:
            advice = "choose one with --column score=HEADER, or give --layout wide if each is a benchmark"
            raise self.ledger.refusal(f"each of {self.body.named(rivals)} could be the score; {advice}")
        return {"score": score if self.body.keys[score] == "score" else rivals[0]}

    def _long(self, results: dict[str, int]) -> Plan:
        fields, options = {**self.keys, **results}, self.options
        score = results.get("score", results.get("successes", 0))
        if "item" not in fields and options.kind != "scores":
            values = profile(self.body.cells[:, score])
            right_or_wrong = values.binary >= 0.9 and (values.count > 3 or self.body.keys[score] in _VERDICT_HEADERS)
            if options.kind == "responses" or right_or_wrong:
                fields["item"] = self._loose_item(fields)
        if not {"benchmark", "item"} & set(fields):
            if (task := self.columns.find("task")) is not None:
                fields["benchmark"] = task
            elif not (options.layout or options.benchmark or set(results) & set(self.columns.stated)):
                self._check_not_wide(fields, score)
        if "model" not in fields and not options.model:
            if not (found := self.columns.spelt("name") or self.columns.spelt(*SPELLINGS["harness"])):
                raise self._lacks("model", "the model", ", or --model NAME if it is all one model's")
            fields["model"] = found[0]
        if options.kind == "scores" and "item" in fields:
            fields.setdefault("benchmark", fields.pop("item"))
        return self._with_details("responses" if "item" in fields else "scores", fields)

    def _loose_item(self, fields: dict[str, int]) -> int:
        """A column such as `question` or `id` names the items only once the results are known to be per item."""
        several = "model" in fields and len(self.body.column(fields["model"]).texts) > 2
        for at in self.columns.spelt(*_LOOSE_ITEM_HEADERS):
            unique = len(self.body.column(at).texts) > len(self.body.lines)
            if not (several and unique and self.body.keys[at] == "id"):  # Such an id only numbers the rows.
                return at
        more = ", or --kind scores if these are whole benchmarks' scores"
        raise self._lacks("item", "the item that each result is for", more)

    def _check_not_wide(self, fields: dict[str, int], score: int) -> None:
        rivals = [at for at in self._measures(fields) if self.body.keys[at] not in SPELLINGS["score"]]
        if rivals:
            header = self.body.headers[score]
            raise self.ledger.refusal(
                f"{header} could be the only score, or {self.body.named(rivals)} could hold scores too; "
                f"give --column {shlex.quote(f'score={header}')} or --layout wide"
            )

    def _axis(self, layout: Layout | None) -> tuple[Layout, int, str | None]:
        """Which way the matrix lies, the column that names its rows, and the field that its header says it holds."""
        wanted = {"wide": ["model"], "transposed": ["item", "benchmark"], None: ["model", "item", "benchmark"]}
        key = next((key for key in wanted[layout] if key in self.keys), None)
        everything = self.columns.others([])
        labels = sorted(set(everything) - set(numeric_columns(self.body, everything))) or everything
        task = self.columns.find("task") if layout != "wide" else None
        at = self.keys[key] if key else task if task is not None else labels[0]
        if layout:
            return layout, at, key
        rows = self.body.column(at).distinct().sort().to_list()
        if not (measures := [self.body.headers[each] for each in self._measures({"key": at})]):
            raise self._unrecognised()
        in_rows, in_headers = _share_of_models(rows), _share_of_models(measures)
        seems = (
            "wide" if in_rows >= 0.5 and not in_headers else "transposed" if in_headers >= 0.5 and not in_rows else None
        )
        says = "wide" if key == "model" else "transposed" if key or task is not None else None
        if says == "transposed" and seems != "wide":
            return "transposed", at, key
        if says == "wide" and (seems != "transposed" or len(measures) < 2 or "model" in self.columns.stated):
            return "wide", at, key
        if seems and not says:
            self.ledger.notes.append(f"Read as {seems}, going by the models' names; --layout says otherwise.")
            return "wide" if seems == "wide" else "transposed", at, None
        raise (self.ledger.refusal if says else self._not_results)(
            f"the models could be its rows ({listed(rows, 3)}) or its columns ({listed(measures, 3)}); give --layout "
            "wide for rows or --layout transposed for columns, or name the fields with --column FIELD=HEADER"
        )

    def _not_results(self, cause: str) -> Exception:
        return NotResults(self.ledger.name, cause)

    def _unrecognised(self) -> Exception:
        return self._not_results(
            f"no scores, responses, votes or metadata were found under its headers ({listed(self.body.headers, 40)}); "
            "name the fields with --column FIELD=HEADER, the header with --header-row, or the content with --kind"
        )

    def _matrix(self, stated: Layout | None) -> Plan:
        layout, axis, key = self._axis(stated)
        beside = self.columns.find_all(("benchmark", *_BESIDE_MODELS) if layout == "wide" else _BESIDE_TESTS)
        numeric = numeric_columns(self.body, self.columns.others([axis]))
        fields = {
            name: at
            for name, at in beside.items()
            if at != axis and (at not in numeric or name in _NUMERIC_DETAILS or name in self.columns.stated)
        }
        headers, taken = self.body.headers, set(fields.values())
        values = [at for at in numeric if at not in taken and headers[at] and not is_summary(headers[at])]
        measures = [at for at in values if not is_descriptive(headers[at])]
        if not measures:
            raise self._unrecognised()
        tests = [headers[at] for at in measures] if layout == "wide" else self.body.column(axis).distinct().sort()
        kind = self.options.kind or self._kind_of_matrix(key, measures, list(tests))
        if kind == "scores":
            values = numeric_columns(self.body, measures, words=False) or measures
            if layout == "wide":
                flags = self.columns.find_all(("reasoning", "open_weights"))
                fields |= {name: at for name, at in flags.items() if profile(self.body.cells[:, at]).binary == 1}
            values = [at for at in values if at not in fields.values()]
            fields = {name: at for name, at in fields.items() if name in FIELDS["scores"] and name != "benchmark"}
        else:
            # An item may well be called `speed` or `seed`, so only its values tell it from a description.
            doubtful = set(values) - set(measures) | set(self.columns.spelt(*SPELLINGS["score"]))
            values = [at for at in values if at not in doubtful or profile(self.body.cells[:, at]).binary == 1]
            fields = {name: at for name, at in fields.items() if name in FIELDS["responses"]}
        test = "benchmark" if kind == "scores" else "item"
        down, across = ("model", test) if layout == "wide" else (test, "model")
        return Plan(kind, layout, {down: axis, **fields}, values, across)

    def _kind_of_matrix(self, key: str | None, measures: list[int], tests: list[str]) -> Kind:
        if key in ("item", "benchmark"):
            return "responses" if key == "item" else "scores"
        values, numbered = profile(self.body.cells[:, measures]), _are_numbered(tests)
        if values.binary >= 0.9 or (values.fractions and (values.binary >= 0.5 or numbered) and not values.signed):
            if values.binary >= 0.1 or self.options.benchmark:
                return "responses"
        elif self.options.max_score and numbered:
            return "responses"
        elif values.binary < 0.25 and not (
            self.options.benchmark and len(tests) > 1 and (values.fractions or numbered)
        ):
            return "scores"
        raise self.ledger.refusal(
            f"{listed(tests, 3)} could be benchmarks or the items of one; give --kind scores or --kind responses, "
            "or --column score=HEADER if only one column holds scores"
        )


def find_plan(body: Body, ledger: Ledger) -> Plan:
    return _Planner(body, ledger).plan()
