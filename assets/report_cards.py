"""Put each benchmark's report card together, in numbers and in words."""

import polars as pl

from benchmetry.audit.card import leader_by_votes
from benchmetry.audit.findings import Audit
from benchmetry.conventions import OWN
from benchmetry.runner.stage import Inputs, Outputs, stage
from benchmetry.tables.audit import (
    AUDIT_FINDINGS,
    BENCHMARK_AUDIT,
    GROUP_AUDIT,
    GROUP_ITEMS,
    ITEM_AUDIT,
    LEAK_TESTS,
    RESPONSE_CARDS,
    RUN_AUDIT,
    RUN_NEIGHBOURS,
)
from benchmetry.tables.catalog import RUNS, VOTES
from benchmetry.tables.irt import IRT_FITS
from benchmetry.tables.preferences import RATINGS, VOTE_SUMMARY
from benchmetry.tables.texts import ITEM_DUPLICATES, TEXT_FITS

_DETAILS = (ITEM_AUDIT, RUN_AUDIT, RUN_NEIGHBOURS, GROUP_AUDIT, GROUP_ITEMS, LEAK_TESTS, TEXT_FITS, ITEM_DUPLICATES)


@stage(
    group="audit",
    inputs=[RUNS, VOTES, IRT_FITS, RATINGS, VOTE_SUMMARY, RESPONSE_CARDS, *_DETAILS],
    outputs=[BENCHMARK_AUDIT, AUDIT_FINDINGS],
)
def write_report_cards(inputs: Inputs) -> Outputs:
    """Write a report card for every benchmark with responses or votes. A part that lacks data says so."""
    n_votes = dict(inputs.scan(VOTES).group_by("benchmark").len().collect().rows())
    tables = {table: inputs[table] for table in (IRT_FITS, RATINGS, VOTE_SUMMARY, RESPONSE_CARDS, *_DETAILS)}
    own = inputs[RUNS].filter(placed=OWN).select("benchmark", "run")
    for table, column in ((RUN_AUDIT, "run"), (RUN_NEIGHBOURS, "run"), (RUN_NEIGHBOURS, "neighbour")):
        tables[table] = tables[table].join(own.rename({"run": column}), on=["benchmark", column], how="anti")
    by_benchmark = {table: frame.partition_by("benchmark", as_dict=True) for table, frame in tables.items()}
    empty, cards, findings = {table: frame.clear() for table, frame in tables.items()}, [], []
    for benchmark in sorted({*inputs[RUNS]["benchmark"], *n_votes}):
        rows = {table: by_benchmark[table].get((benchmark,), empty[table]) for table in tables}
        measures, votes, fit = (
            next(rows[t].iter_rows(named=True), {}) for t in (RESPONSE_CARDS, VOTE_SUMMARY, IRT_FITS)
        )
        known = {**votes, **(measures or leader_by_votes(rows[RATINGS])), "n_votes": n_votes.get(benchmark)}
        card = {name: known.get(name) for name in BENCHMARK_AUDIT.schema} | {"benchmark": benchmark}
        audit = Audit(card, fit, *(rows[table] for table in _DETAILS))
        card.update(audit.counts())
        cards.append(card)
        findings += [(benchmark, position, *finding) for position, finding in enumerate(audit.findings(), 1)]
    return {
        BENCHMARK_AUDIT: pl.DataFrame(cards, BENCHMARK_AUDIT.schema),
        AUDIT_FINDINGS: pl.DataFrame(findings, AUDIT_FINDINGS.schema, orient="row"),
    }
