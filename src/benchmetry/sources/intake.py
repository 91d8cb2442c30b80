"""Take in one source: store its bytes, make sure that they can be read, and file a snapshot."""

from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import date
from functools import partial
from typing import Literal

from benchmetry.errors import BenchmetryError, InputError
from benchmetry.settings.plans import Plan
from benchmetry.settings.reading import ReadOptions
from benchmetry.sources.lineage import Lineage
from benchmetry.sources.losses import losses
from benchmetry.sources.offers import Offer, fetch
from benchmetry.sources.plans import load_plan, plan_path, save_plan, under_options
from benchmetry.sources.plausibility import cut_short, sudden_change
from benchmetry.sources.stored import StoredReading, inherited_plan, read_content, read_with_plan
from benchmetry.warehouse.project import Project, today
from benchmetry.warehouse.snapshots import Content, RawFile, Snapshot, Snapshots, SourceState
from benchmetry.warehouse.store import Store


@dataclass(frozen=True)
class Outcome:
    """A source is `excluded` by the settings, or `absent` from a mirror that is older than it."""

    source: str
    status: Literal["new", "unchanged", "stale", "refused", "withdrawn", "set aside", "excluded", "absent"]
    problem: str | None = None
    reading: StoredReading | None = None
    losses: tuple[str, ...] = ()
    remark: str | None = None


def take_in(project: Project, offer: Offer, day: date, *, accept_changes: bool = False) -> Outcome:
    """A source that fails keeps its last good snapshot and is marked stale."""
    store, snapshots = Store(project), Snapshots(project)
    if snapshots.is_withdrawn(offer.source):
        return Outcome(offer.source, "withdrawn")
    if not project.settings.sources.admits(offer.source, offer.licence, public=offer.public):
        return Outcome(offer.source, "excluded")
    state = snapshots.state(offer.source, day)
    good = state.good if state else None
    before = good.content if good else None
    if offer.optional and not before and not offer.paths[0].exists():
        return Outcome(offer.source, "absent")
    content, newest = None, snapshots.state(offer.source, date.max)
    is_newest = newest is None or newest.attempted <= day
    try:
        plan = load_plan(project, offer.source, newest.plan if newest else None) or offer.plan
    except InputError as error:
        return Outcome(offer.source, "stale" if before else "refused", str(error))
    if plan and not is_newest:
        plan = (before.plan if before and before.plan else Plan()).with_confirmed(plan)
    if plan and accept_changes:
        plan = plan.rewritten(lambda _, __, entry: entry if entry.confirmed else entry.but(unit=None))
    try:
        fetched = fetch(store, offer, good)
        content = _describe(project, offer, fetched.files, before, plan)
        content, reading = read_with_plan(store, offer.source, content)
        if before and before.files != content.files and offer.unattended and not accept_changes:
            _require_resemblance(store, offer.source, before, content, reading, unsized=fetched.unsized)
    except InputError as error:
        named = error.file == offer.source or not (offer.public or offer.url)
        problem = str(error) if named else f"{offer.source}, {error}"
        if before or offer.unattended:
            snapshots.save(Snapshot(source=offer.source, date=day, problem=problem))
        # Bytes that an earlier version of the reader accepted are no new fault.
        if (offer.dropped and state and state.problem == problem) or (
            offer.unattended and before and content == before
        ):
            return Outcome(offer.source, "set aside")
        return Outcome(offer.source, "stale" if before else "refused", problem)
    if is_newest:
        _file_plan(project, offer.source, content, before)
    baseline, lost = (None, ()) if accept_changes else _losses_since(store, offer, good, content, reading)
    snapshots.save(
        Snapshot(
            source=offer.source,
            date=day,
            content=content,
            validators=fetched.validators,
            stamp=fetched.stamp,
            losses=lost,
            baseline=baseline,
        )
    )
    return Outcome(offer.source, "unchanged" if content == before else "new", None, reading, reading.losses + lost)


def _file_plan(project: Project, source: str, content: Content, before: Content | None) -> None:
    """This comes before the snapshot is saved, since an outdated file would pass for one that was edited."""
    if content.plan and (content != before or not plan_path(project, source).exists()):
        save_plan(project, source, content.plan)


def current_plan(project: Project, state: SourceState) -> Plan | None:
    """The plan of a stored source, with any edits. One that is no table has none."""
    assert state.content
    return load_plan(project, state.source, state.plan) or inherited_plan(Store(project), state.source, state.content)


def take_in_again(project: Project, state: SourceState, plan: Plan, day: date) -> Outcome:
    """Read a source's stored bytes under another plan."""
    assert state.good and state.content
    store, snapshots = Store(project), Snapshots(project)
    try:
        content, reading = read_with_plan(store, state.source, state.content.model_copy(update={"plan": plan}))
    except InputError as error:
        return Outcome(state.source, "stale", f"under the changed plan, {error}")
    _file_plan(project, state.source, content, None)
    snapshots.save(state.good.on([day]).model_copy(update={"content": content, "problem": None}))
    if state.problem:
        snapshots.save(Snapshot(source=state.source, date=day, problem=state.problem))
    return Outcome(state.source, "unchanged" if content == state.content else "new", None, reading, reading.losses)


def _take_in_edited(project: Project, offered: Collection[str], day: date) -> Iterator[Outcome]:
    for state in (each for each in Snapshots(project).states(day) if each.plan and each.source not in offered):
        try:
            if (plan := load_plan(project, state.source, state.plan)) and plan != state.plan:
                yield take_in_again(project, state, plan, day)
        except InputError as error:
            yield Outcome(state.source, "stale", str(error))


def _losses_since(
    store: Store, offer: Offer, good: Snapshot | None, content: Content, reading: StoredReading
) -> tuple[Content | None, tuple[str, ...]]:
    """The content to compare with, and what has been lost since. Nobody may have looked, so a loss stays on record."""
    if not (good and good.content and (offer.unattended or offer.public)) or good.content.options != content.options:
        return None, ()
    if good.content.files == content.files:
        return good.baseline, good.losses
    baseline = good.baseline or good.content
    try:
        lost = tuple(losses(store, read_content(store, offer.source, baseline), reading))
    except BenchmetryError:
        return None, ()
    return baseline if lost and offer.unattended else None, lost


def _describe(
    project: Project, offer: Offer, files: tuple[RawFile, ...], before: Content | None, plan: Plan | None
) -> Content:
    # A file that is given again with no options is read as it was last time.
    remembered = before.options if before else {}
    is_changed = before and [file.sha256 for file in files] != [file.sha256 for file in before.files]
    if is_changed and not offer.options and "model" in remembered:
        cause = f"it has changed since it was read with --model {remembered['model']}. Whose results are these?"
        flags = " and the other flags" if len(remembered) > 1 else ""
        raise InputError(files[0].name, f"{cause} Run it with --model NAME{flags}")
    options = offer.options.model_dump(mode="json", exclude_defaults=True) if offer.options else remembered
    if before and not plan and (files, options) != (before.files, remembered):
        plan = inherited_plan(Store(project), offer.source, before)
    if before and plan:
        plan = under_options(plan, ReadOptions.model_validate(remembered), ReadOptions.model_validate(options))
    return Content(
        origin=offer.origin or offer.source,
        files=files,
        public=offer.public,
        options=options,
        plan=plan,
        licence=offer.licence,
        credit=offer.credit,
        simulated=project.settings.simulated,
    )


def _trial_reading(project: Project, offer: Offer, before: Content) -> StoredReading:
    store = Store(project)
    content = _describe(project, offer, fetch(store, offer, None).files, before, before.plan)
    return read_content(store, offer.source, content)


def _require_resemblance(
    store: Store, source: str, before: Content, now: Content, reading: StoredReading, *, unsized: bool
) -> None:
    try:
        earlier = read_content(store, source, before)
    except BenchmetryError:
        return
    old, new = (store.raw_path(content.files[0].sha256) for content in (before, now))
    if reason := sudden_change(store, earlier, reading) or cut_short(old, new, unsized=unsized):
        raise InputError(source, f"{reason}. If that is right, run with --accept-changes")


def take_in_all(
    project: Project,
    offers: Sequence[Offer],
    day: date,
    progress: Callable[[str], None],
    *,
    accept_changes: bool = False,
) -> list[Outcome]:
    outcomes, lineage = [], Lineage(project, day, partial(_trial_reading, project))
    # Of two offers of one source the last wins, so that a file named on the command line overrides its feed.
    for offer in {offer.source: offer for offer in offers}.values():
        progress(f"Reading {offer.source}")
        placed, remark = lineage.place(offer)
        outcomes.append(replace(take_in(project, placed, day, accept_changes=accept_changes), remark=remark))
    offered = {outcome.source for outcome in outcomes}
    return [*outcomes, *(_take_in_edited(project, offered, day) if day == today() else ())]
