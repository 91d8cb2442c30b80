"""The commands that take sources in or out, and then publish: `run`, `backfill` and `withdraw`."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import date, timedelta
from pathlib import Path

import polars as pl

from benchmetry.catalog.project_files import CORRECTIONS
from benchmetry.errors import BenchmetryError, UsageError
from benchmetry.settings.operations import names_licence
from benchmetry.settings.plans import HeldColumn
from benchmetry.settings.reading import ReadOptions
from benchmetry.sources.detect import discover
from benchmetry.sources.feeds import dropped_feeds, empty_feeds, file_offers, run_offers
from benchmetry.sources.intake import Outcome, take_in_all
from benchmetry.sources.lineage import sources_named
from benchmetry.sources.offers import source_name
from benchmetry.sources.stored import read_otherwise
from benchmetry.tables.ingest import SOURCES
from benchmetry.tables.versions import NOTICES
from benchmetry.text import printable
from benchmetry.warehouse.parts import row_count
from benchmetry.warehouse.project import FIRST_DATE, Project, today
from benchmetry.warehouse.reader import Warehouse, find_name
from benchmetry.warehouse.snapshots import Snapshots
from benchmetry.warehouse.store import Store
from benchmetry.warehouse.versions import Version, current_version, load_versions
from benchmetry.workflows.delivery import deliver
from benchmetry.workflows.own_results import OwnResults, own_results
from benchmetry.workflows.removals import Removal, removals
from benchmetry.workflows.result import Result
from benchmetry.workflows.status import failed_steps
from benchmetry.workflows.update import Progress, later_versions_lag, update_dates


@dataclass
class Intake:
    """What became of each source. It fills as the run goes, so a caller can still tell it after a failure."""

    outcomes: list[Outcome] = field(default_factory=list)
    passed_over: list[tuple[Path, str]] = field(default_factory=list)
    empty_feeds: dict[str, str] = field(default_factory=dict)
    dropped_feeds: list[str] = field(default_factory=list)
    public_not_fetched_for: date | None = None

    @property
    def held(self) -> list[HeldColumn]:
        plans = {each.source: each.reading.plan for each in self.outcomes if each.reading}
        return [column for source, plan in plans.items() if plan for column in plan.held(source)]

    def frame(self) -> pl.DataFrame:
        """A row for each source, with everything that the user should know about it under `notes`."""
        counts = dict.fromkeys(("accepted", "rejected", "skipped"), pl.Int64)
        rows: list[dict[str, object]] = []
        for each in self.outcomes:
            notes = [*(notice.message for notice in (each.reading.notices if each.reading else ())), *each.losses]
            notes += [each.remark] if each.remark else []
            row = {name: getattr(each.reading, name, None) for name in ("format", *counts)}
            rows.append({"source": each.source, "status": each.status, "problem": each.problem, "notes": notes} | row)
        rows += [{"source": str(path), "status": "passed over", "problem": why} for path, why in self.passed_over]
        rows += [{"source": name, "status": "empty feed"} for name in self.empty_feeds]
        rows += [{"source": name, "status": "no longer a feed"} for name in self.dropped_feeds]
        texts = dict.fromkeys(("source", "status", "format"), pl.String)
        return pl.DataFrame(rows, {**texts, **counts, "problem": pl.String, "notes": pl.List(pl.String)})

    def raise_problems(self, *others: str) -> None:
        """Fail if any source could not be read. Callers do so last, once the other sources have been published."""
        problems = [
            printable(each.problem) + (" (its last good snapshot stays in use)" if each.status == "stale" else "")
            for each in self.outcomes
            if each.problem
        ]
        if len(problems) > 1:
            problems = ["\n  ".join([f"{len(problems)} sources could not be read:", *problems])]
        if problems or others:
            raise BenchmetryError("\n".join([*problems, *others]))


@dataclass(frozen=True)
class NewVersion:
    """`read_otherwise` names the sources that are now understood differently, and `failures` the fits that broke."""

    number: int
    as_of: date
    simulated: bool
    sizes: dict[str, int]
    read_otherwise: list[str]
    failures: list[str]
    removals: list[Removal]
    non_commercial: list[str]
    """The sources under such a licence that this version is the first to have."""


@dataclass(frozen=True)
class Run(Result):
    """`published` is empty if nothing changed. Versions after `backfill_from` do not hold the new data yet.

    `corrections` tells of the lines in `corrections.csv` that need a look, and `undelivered` of a site or a hook that
    failed.
    """

    published: list[NewVersion]
    version: int | None
    as_of: date | None
    backfill_from: date | None
    corrections: list[str]
    undelivered: list[str]
    own: OwnResults | None = field(repr=False)
    intake: Intake = field(repr=False)
    rows: pl.DataFrame

    def raise_problems(self) -> None:
        self.intake.raise_problems(*self.undelivered)


def run(
    root: Path,
    paths: Sequence[Path] = (),
    options: ReadOptions | None = None,
    *,
    public: bool = False,
    mirror: Path | None = None,
    as_of: date | None = None,
    accept_changes: bool = False,
    verbose: bool = False,
    progress: Progress,
    intake: Intake,
) -> Run:
    """Ingest files, folders and the configured feeds, then compute, check and publish a version."""
    project, day = Project(root.resolve()), as_of or today()
    if not FIRST_DATE <= day <= today():
        raise UsageError(f"{day} is not between {FIRST_DATE} and today, {today()} (UTC).")
    if day == today():
        intake.empty_feeds, intake.dropped_feeds = empty_feeds(project), dropped_feeds(project)
    elif public and not mirror:
        intake.public_not_fetched_for = day
    offers = run_offers(project, day, public=public, mirror=mirror)
    if paths:
        found = discover(paths, project.root)
        intake.passed_over = list(found.ignored)
        if not found.bundles:
            raise BenchmetryError(f"There are no results to read in {', '.join(map(str, paths))}.")
        offers += file_offers(project, found.bundles, options)
    if not offers and not Snapshots(project).states(day, with_withdrawn=True):
        when = "" if day == today() else f" as of {day} (feeds are only fetched for today)"
        raise BenchmetryError(
            f"There is nothing to read in {project.root}{when}. Name a file or folder, or add --public."
        )
    project = Project.open(root, create=True)
    with project.lock(progress):
        intake.outcomes = take_in_all(project, offers, day, progress, accept_changes=accept_changes)
        return publish_dates(project, [day], verbose, progress, intake)


def backfill(
    root: Path,
    folder: Path | None,
    first: date,
    last: date | None = None,
    options: ReadOptions | None = None,
    *,
    additive: bool = False,
    verbose: bool = False,
    progress: Progress,
    intake: Intake,
) -> Run:
    """Rebuild past dates from the stored snapshots, and from a folder's dated files. Nothing is downloaded."""
    from benchmetry.sources.dated import take_in_dated

    last = last or today()
    if first > last:
        raise UsageError(f"--from {first} is after --to {last}.")
    if not folder and (configured := Project(root).settings.schedule.dated_folder):
        folder = root / configured
    project = Project.open(root, create=folder is not None)
    with project.lock(progress):
        if folder:
            intake.outcomes = take_in_dated(project, folder, last, progress, options, additive=additive)
        dates = [first + timedelta(days) for days in range((last - first).days + 1)]
        done = publish_dates(project, dates, verbose, progress, intake)
    if not Snapshots(project).states(last):
        intake.raise_problems()
        raise BenchmetryError(f"No source has a snapshot on or before {last}. Name a folder of dated files.")
    return done


def withdraw(
    root: Path, sources: Sequence[str], *, undo: bool = False, verbose: bool = False, progress: Progress, intake: Intake
) -> tuple[list[str], Run]:
    """Take sources out, or bring them back, and publish. The list has their full names."""
    project = Project.open(root)
    snapshots = Snapshots(project)
    with project.lock(progress):
        known = [state.source for state in snapshots.states(today(), with_withdrawn=True)]
        as_paths = {source: source_name(project, Path(source)) for source in sources}
        names = []
        for given, path in as_paths.items():
            at_path = sources_named(snapshots, path, today()) or sources_named(snapshots, given, today())
            names += at_path or [find_name(path if path in known else given, known, "source")]
        for name in snapshots.with_former_names(names):
            snapshots.set_withdrawn(name, not undo)
        return names, publish_dates(project, [today()], verbose, progress, intake)


def publish_dates(project: Project, dates: Sequence[date], verbose: bool, progress: Progress, intake: Intake) -> Run:
    new = update_dates(project, dates, progress, verbose=verbose)
    versions = load_versions(project)
    current, own = current_version(project, versions) if versions else None, None
    if current and current in new and not current.simulated:
        with Warehouse(project.root) as warehouse:
            own = own_results(warehouse)
    return Run(
        published=[_describe(Store(project), version, versions) for version in new],
        version=current.number if current else None,
        as_of=current.as_of if current else None,
        backfill_from=dates[-1] if later_versions_lag(project, dates[-1]) else None,
        corrections=_correction_notes(Store(project), current) if current and current in new else [],
        undelivered=deliver(project, progress, is_news=current in new),
        own=own,
        intake=intake,
        rows=intake.frame(),
    )


def _describe(store: Store, version: Version, versions: Sequence[Version]) -> NewVersion:
    sizes = {table: row_count(version.tables[table]) for table in ("observations", "responses", "votes")}
    sizes["estimates"] = row_count(version.tables["completed_scores"]) - row_count(version.tables["scores"])
    earlier = [each for each in versions if each.number < version.number and each.as_of <= version.as_of]
    accounts = [store.scan(SOURCES, each.tables[SOURCES.name]).collect() for each in (*earlier[-1:], version)]
    added = accounts[-1].join(accounts[0], on="source", how="anti") if earlier else accounts[-1]
    restricted = [source for source, licence in added["source", "licence"].rows() if names_licence("NC", licence or "")]
    changes = list(read_otherwise(*accounts)) if earlier else []
    failures, removed = failed_steps(store, version), removals(store, earlier[-1], version) if earlier else []
    return NewVersion(version.number, version.as_of, version.simulated, sizes, changes, failures, removed, restricted)


def _correction_notes(store: Store, version: Version) -> list[str]:
    return store.load(NOTICES, version.tables[NOTICES.name]).filter(subject=CORRECTIONS)["message"].to_list()
