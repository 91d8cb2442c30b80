"""Arena-Hard's judgments: each prompt is judged twice against a baseline, with the model as B and then as A."""

from collections import defaultdict
from collections.abc import Sequence

from benchmetry.settings.reading import ReadOptions
from benchmetry.sources.logs.records import Id, LogRecord, has_keys, parse_lines
from benchmetry.sources.logs.runs import Headline, ItemResult, Run, RunLedger
from benchmetry.sources.reading import Document, Reading

NAME = "Arena-Hard"

# A's credit and the game's weight: Arena-Hard counts a strong verdict three times.
_VERDICTS = {
    spelling: outcome
    for spellings, outcome in {
        ("A>>B", "B<<A"): (1.0, 3),
        ("A>B", "B<A"): (1.0, 1),
        ("A=B", "B=A"): (0.5, 1),
        ("B>A", "A<B"): (0.0, 1),
        ("B>>A", "A<<B"): (0.0, 3),
    }.items()
    for spelling in spellings
}


class _Game(LogRecord):
    score: str = ""


class _Judgment(LogRecord):
    uid: Id | None = None
    question_id: Id | None = None
    model: Id
    judge: Id
    baseline: str | None = None
    category: str | None = None
    games: list[_Game | None]

    def wins(self) -> tuple[float, int]:
        """The model's weighted wins and the games' weight, which is 0 unless both verdicts could be read."""
        verdicts = [_VERDICTS[game.score] for game in self.games if game and game.score in _VERDICTS]
        if len(verdicts) != 2 or len(self.games) != 2:
            return 0, 0
        (first, first_weight), (second, second_weight) = verdicts
        return (1 - first) * first_weight + second * second_weight, first_weight + second_weight


def claims(document: Document) -> bool:
    return any(has_keys(document, "model", "judge", "games", key) for key in ("uid", "question_id"))


def read(documents: Sequence[Document], options: ReadOptions) -> Reading:
    ledger = RunLedger(documents[0], options)
    runs: dict[tuple[str | None, ...], list[tuple[ItemResult, int]]] = defaultdict(list)
    for row, each in parse_lines(_Judgment, documents[0], ledger):
        if not (item := each.uid or each.question_id):
            ledger.reject(row, "it has no uid")
            continue
        wins, weight = each.wins()
        attempt = ItemResult(ledger.name, row, item, wins / weight if weight else None)
        runs[each.category, each.model, each.judge, each.baseline].append((attempt, weight))
    is_one = len({category for category, *_ in runs}) == 1
    for (category, model, judge, baseline), games in runs.items():
        benchmark = ledger.benchmark("arena_hard")
        benchmark += f" ({category})" if category and not (is_one and options.benchmark) else ""
        total, n_items = sum(weight for _, weight in games), sum(bool(weight) for _, weight in games)
        wins = sum((attempt.score or 0) * weight for attempt, weight in games)
        headline = Headline(wins / total, n_items=n_items) if total else None
        harness = ["no style control", f"judge {judge}", baseline and f"against {baseline}"]
        results = [attempt for attempt, _ in games]
        ledger.add_run(
            Run(benchmark, harness, headline, results=results, partial=bool(ledger.rejected.height), model=model)
        )
    return ledger.close(NAME, "The score is the win rate over both games, with a strong verdict counted three times.")
