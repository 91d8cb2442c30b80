"""Read stored snapshots into the tables that the catalogue starts from."""

import re
from collections.abc import Iterator, Sequence

import polars as pl

from benchmetry.conventions import SUBJECT
from benchmetry.errors import BenchmetryError, InputError
from benchmetry.settings.plans import HELD, IGNORED, SCORE, Entry, Plan
from benchmetry.settings.reading import ReadOptions
from benchmetry.sources.detect import read_documents
from benchmetry.sources.logs.extensions import formats_version
from benchmetry.sources.preview import understood
from benchmetry.sources.public import PUBLIC_SOURCES
from benchmetry.sources.reading import Document
from benchmetry.sources.tabular.words import plain_name
from benchmetry.tables import declared_tables
from benchmetry.tables.ingest import REJECTED_ROWS, SKIPPED_ROWS, SOURCES
from benchmetry.tables.readings import READ_BENCHMARKS, READ_HELD, READ_RESPONSES, READ_SCORES
from benchmetry.tables.schema import Table
from benchmetry.warehouse.code_version import code_fingerprint
from benchmetry.warehouse.files import digest
from benchmetry.warehouse.parts import Notice, Part, Parts, Work, merge, row_count
from benchmetry.warehouse.snapshots import Content, SourceState
from benchmetry.warehouse.store import PART_ROWS, Store

_SMALL_PART_ROWS, _FEWEST_PACKED = 1000, 20
_TABLE_FORMAT = re.compile(r", ((long|wide|transposed) (scores|responses)|votes|models|benchmarks|items)$")


class StoredReading(Work):
    code: str = ""
    format: str | None = None
    accepted: int = 0
    skipped: int = 0
    losses: tuple[str, ...] = ()
    understood: tuple[str, ...] = ()
    plan: Plan | None = None

    def scan(self, store: Store, table: Table) -> pl.LazyFrame:
        return store.scan(table, self.tables.get(table.name, ()))

    @property
    def held(self) -> int:
        return row_count(self.tables.get(READ_HELD.name, ()))

    @property
    def predates_plans(self) -> bool:
        """A table that was read before there were plans. The reading stands in for its plan, and so is kept."""
        return self.plan is None and bool(_TABLE_FORMAT.search(self.format or ""))

    @property
    def rejected(self) -> int:
        return row_count(self.tables.get(REJECTED_ROWS.name, ()))


def read_content(store: Store, source: str, content: Content) -> StoredReading:
    """The content's tables, parsed once per version of the code. If its bytes are damaged, the last ones parsed."""
    if (reading := _recalled(store, source, content)) is None:
        (reading := _parsed(store, source, content)).save(store.reading_path(source, content))
    return reading


def read_with_plan(store: Store, source: str, content: Content) -> tuple[Content, StoredReading]:
    """The content with the plan that reading it gives, under which it reads the same again."""
    recalled = _recalled(store, source, content)
    reading = recalled or _parsed(store, source, content)
    if not recalled or reading.plan != content.plan:
        content = content.model_copy(update={"plan": reading.plan})
        reading.save(store.reading_path(source, content))
    return content, reading


def _code(store: Store) -> str:
    return code_fingerprint() + formats_version(store.project.root)


def _recalled(store: Store, source: str, content: Content) -> StoredReading | None:
    stored = store.recall_from(StoredReading, store.reading_path(source, content))
    if stored and (stored.code == _code(store) or (stored.predates_plans and not content.public)):
        return stored
    for file in (file for file in content.files if not store.has_raw(file.sha256)):
        message = (
            f"The stored copy of {file.name}, {store.raw_path(file.sha256)}, is missing or damaged. "
            "Give the original to `benchmetry run` again, or restore that file from a backup."
        )
        if stored is None:
            raise BenchmetryError(f"{message} `benchmetry withdraw` lets the rest be published without it.")
        failure = Notice(kind="failed", subject=source, message=f"{message} Its last good rows stay in use.")
        return stored.model_copy(update={"notices": (*stored.notices, failure)})
    return None


def _put(store: Store, table: Table, frame: pl.DataFrame, source: str) -> Parts:
    """Only a published table needs sorting. The others keep the order of the file."""
    rows = frame.with_columns(source=pl.lit(source))
    if table.published:
        return store.put(table, rows)
    return tuple(store.put_part(table, piece) for piece in rows.iter_slices(PART_ROWS))


def _parsed(store: Store, source: str, content: Content) -> StoredReading:
    documents = [Document(file.name, store.raw_path(file.sha256)) for file in content.files]
    if content.public:
        reading = PUBLIC_SOURCES[source].read(documents[0])
    else:
        options = ReadOptions.model_validate(content.options)
        reading = read_documents(documents, options, store.project.root, content.plan)
    skipped = pl.DataFrame({"rule": list(reading.skipped), "n_rows": list(reading.skipped.values())})
    frames = {**reading.tables, SKIPPED_ROWS: skipped}
    return StoredReading(
        tables={table.name: _put(store, table, frame, source) for table, frame in frames.items() if frame.height},
        code=_code(store),
        notices=tuple(Notice(kind="note", subject=source, message=warning) for warning in reading.warnings),
        format=reading.format,
        accepted=reading.accepted,
        skipped=sum(reading.skipped.values()),
        losses=tuple(reading.losses),
        understood=() if content.public else tuple(understood(reading)),
        plan=reading.plan,
    )


def inherited_plan(store: Store, source: str, content: Content) -> Plan | None:
    """The plan that a reading from before there were plans amounts to. What it left out is held, if not ignored."""
    old = store.recall_from(StoredReading, store.reading_path(source, content))
    if content.public or old is None or not old.predates_plans:
        return None
    try:
        fresh = read_content(store, source, content.model_copy(update={"plan": Plan()})).plan or Plan()
    except BenchmetryError:
        return Plan()
    scores, described = (old.scan(store, table).collect() for table in (READ_SCORES, READ_BENCHMARKS))
    units = dict(scores.select("benchmark", "unit").unique().sort("unit").rows())
    lower = set(described.filter(~pl.col("higher_is_better"))["benchmark"])
    by_name = any(plain_name(name) in units for name, _ in fresh.entries())

    def as_before(_: str, name: str, entry: Entry) -> Entry:
        if entry.role in (SCORE, HELD, IGNORED) and (unit := units.get(plain_name(name))):
            return Entry(
                role=SCORE,
                unit="rating" if unit == "rating" else "fraction" if entry.unit == "fraction" else None,
                better="lower" if plain_name(name) in lower else None,
                grounds="an earlier release read it so",
            )
        is_new = entry.role == SCORE and entry.unit and by_name and not any(each in name for each in units)
        return entry.but(role=HELD, grounds="an earlier release left it out") if is_new else entry

    return fresh.rewritten(as_before)


def subject_scores(store: Store, reading: StoredReading) -> pl.LazyFrame:
    """A score for each model, benchmark and harness in a reading, as reported or else from its responses."""
    reported, responses = reading.scan(store, READ_SCORES), reading.scan(store, READ_RESPONSES)
    scores = [
        reported.group_by(SUBJECT).agg(pl.col("score").median(), pl.col("unit").min()),
        responses.group_by(SUBJECT).agg(pl.col("score").mean() * 100, unit=pl.lit("percent")),
    ]
    return pl.concat(scores, how="vertical_relaxed").drop_nulls("score").unique(SUBJECT, keep="first")


def read_sources(store: Store, states: Sequence[SourceState]) -> Work:
    """Every source's rows, and the `sources` table that accounts for them."""
    readings: list[Work] = []
    rows, notes = [], list(_unread_public_sources(store, states))
    for state in states:
        content, reading, problem = state.content, StoredReading(), state.problem
        try:
            reading = read_content(store, state.source, content) if content else reading
        except InputError as error:
            problem = f"the stored snapshot can no longer be read: {error}"
        readings.append(reading)
        lost = (*reading.losses, *state.losses)
        notes += [(state.source, loss) for loss in lost]
        notes += [(state.source, f"The newest attempt to read it failed: {problem}")] if problem else []
        problem = problem or next((notice.message for notice in reading.notices if notice.kind == "failed"), None)
        rows.append(
            {
                "source": state.source,
                "simulated": store.project.settings.simulated,
                **(content.model_dump(include={"origin", "licence", "credit", "simulated"}) if content else {}),
                "snapshot_date": state.unchanged_since,
                "sha256": content.files[0].sha256 if content else None,
                "format": reading.format,
                "rows_read": reading.accepted + reading.held + reading.rejected + reading.skipped,
                "rows_accepted": reading.accepted,
                "rows_held": reading.held,
                "rows_rejected": reading.rejected,
                "rows_skipped": reading.skipped,
                "health": "stale" if problem else "degraded" if lost else "ok",
                "problem": problem or " ".join(lost) or None,
            }
        )
    notices = tuple(Notice(kind="note", subject=source, message=message) for source, message in notes)
    account = Work(tables={SOURCES.name: store.put(SOURCES, pl.DataFrame(rows, SOURCES.schema))}, notices=notices)
    read = merge([*readings, account])
    packed = {name: tuple(_packed(store, declared_tables()[name], parts)) for name, parts in read.tables.items()}
    return read.model_copy(update={"tables": packed})


def _packed(store: Store, table: Table, parts: Parts) -> Iterator[Part]:
    """The same rows, with each long run of small parts as one, since every stage opens every part.

    A run also ends at one hash in 256, so that one more source changes one run, and the others come from the cache.
    """
    runs: list[list[Part]] = [[]]
    for part in parts:
        if table.published or part.benchmark or part.rows > _SMALL_PART_ROWS:
            runs += [[part], []]
        else:
            runs[-1].append(part)
            runs += [[]] * part.sha256.startswith("00")
    for run in runs:
        if len(run) < _FEWEST_PACKED:
            yield from run
            continue
        key = digest([table.name, code_fingerprint(), *(part.sha256 for part in run)])
        if (work := store.recall(Work, key)) is None:
            store.remember(key, work := Work(tables={table.name: (store.put_part(table, store.load(table, run)),)}))
        yield from work.tables[table.name]


def read_otherwise(before: pl.DataFrame, now: pl.DataFrame) -> list[str]:
    """From two versions of `sources`: the files whose bytes are the same, and whose reading is not."""
    both = now.join(before, on=["source", "sha256"], suffix="_before").filter(
        pl.col("rows_accepted") != pl.col("rows_accepted_before")
    )
    return [
        f"{row['source']} is read anew: {row['rows_accepted']:,} rows are used, not {row['rows_accepted_before']:,}."
        if row["rows_accepted"]
        else f"{row['source']} is set aside, and its stored copy is kept: {row['problem']}"
        for row in both.iter_rows(named=True)
    ]


def _unread_public_sources(store: Store, states: Sequence[SourceState]) -> Iterator[tuple[str, str]]:
    if not any(state.content and state.content.public for state in states):
        return
    for name in sorted(PUBLIC_SOURCES.keys() - {state.source for state in states}):
        chosen = store.project.settings.sources.admits(name, PUBLIC_SOURCES[name].licence, public=True)
        why = "it has no snapshot, as when a mirror lacks it, or is withdrawn" if chosen else "[sources] leaves it out"
        yield name, f"The public source {name} was skipped: {why}."
