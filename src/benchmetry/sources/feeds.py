"""The feeds that a project follows, and the sources that each one offers."""

import glob
import os
from collections.abc import Iterator, Sequence
from dataclasses import replace
from datetime import date
from fnmatch import fnmatchcase
from itertools import takewhile
from pathlib import Path, PurePosixPath

from benchmetry.errors import BenchmetryError
from benchmetry.settings.operations import Feed, names_licence
from benchmetry.settings.reading import ReadOptions
from benchmetry.sources.detect import discover, reason_to_pass
from benchmetry.sources.offers import Offer, source_name
from benchmetry.sources.public import PUBLIC_SOURCES
from benchmetry.sources.secrets import shown_address
from benchmetry.sources.tabular.file_names import file_stem
from benchmetry.warehouse.project import Project, today
from benchmetry.warehouse.snapshots import Snapshots, SourceState

DROP_FOLDER = "drop-folder"


def feed_names(project: Project) -> list[str]:
    """The configured feeds. The drop folder comes first, so that a feed's glob may give its files options."""
    settings = project.settings
    if DROP_FOLDER in settings.feeds:
        raise BenchmetryError(f"benchmetry.toml, feeds.{DROP_FOLDER}: that name belongs to a built-in source.")
    public = public_names(project)
    if settings.simulated:
        return list(settings.feeds)
    return [DROP_FOLDER, *(public if settings.public else ()), *settings.feeds]


def public_names(project: Project) -> list[str]:
    """A public source gives way to a feed of its name."""
    _check_choice(project)
    return [name for name in PUBLIC_SOURCES if name not in project.settings.feeds]


def _check_choice(project: Project) -> None:
    """A slip of the pen in `[sources]` would let in just the data that was to stay out."""
    choice, feeds = project.settings.sources, project.settings.feeds
    for key, names in (("only", choice.only), ("exclude", choice.exclude)):
        for name in sorted(set(names) - PUBLIC_SOURCES.keys()):
            cause = f"{name!r} is not one of the public sources: {', '.join(PUBLIC_SOURCES)}"
            raise BenchmetryError(f"benchmetry.toml, sources.{key}: {cause}.")
    licences = {source.licence for source in PUBLIC_SOURCES.values()} | {f.licence for f in feeds.values() if f.licence}
    for words in choice.exclude_licences:
        if not any(names_licence(words, licence) for licence in licences):
            known = ", ".join(sorted(licences))
            raise BenchmetryError(f"benchmetry.toml, sources.exclude_licences: {words!r} is in none of {known}.")


def drop_folder(project: Project) -> Path:
    return project.root / project.settings.schedule.drop_folder


def feed_offers(project: Project, name: str) -> list[Offer]:
    settings = project.settings
    if name in public_names(project):
        return [public_offer(name, project.root / settings.mirror if settings.mirror else None)]
    if name == DROP_FOLDER:
        return _dropped(project, [offer for feed in settings.feeds for offer in feed_offers(project, feed)])
    feed = settings.feeds[name]
    if feed.glob is None:
        return [feed_offer(feed, name, ())]
    bundles = discover(sorted(_matches(project, feed.glob)), project.root).bundles or _lost_files(project, feed.glob)
    return [feed_offer(feed, source_name(project, bundle[0]), bundle) for bundle in bundles]


def _dropped(project: Project, others: Sequence[Offer]) -> list[Offer]:
    """The files in the drop folder that are not among the other feeds' offers."""
    bundles = discover([drop_folder(project)], project.root).bundles if drop_folder(project).is_dir() else []
    offers = (Offer(source_name(project, bundle[0]), bundle, dropped=True, may_be_reused=True) for bundle in bundles)
    claimed = {offer.source for offer in others}
    return [offer for offer in offers if offer.source not in claimed]


def _matches(project: Project, pattern: str) -> Iterator[Path]:
    """What the pattern matches, but for half-written files and the project's own, which nobody named."""
    # Path.glob refuses absolute patterns.
    paths = (project.root / match for match in glob.iglob(pattern, root_dir=project.root, recursive=True))  # noqa: PTH207
    return (path for path in paths if not reason_to_pass(path, in_project=path.parent == project.root))


def _covers(project: Project, pattern: str, path: Path) -> bool:
    """Whether the pattern would take in this file, which need not exist, by itself or in a folder."""
    whole = os.path.normpath(Path(glob.escape(str(project.root)), pattern))
    if "**" in pattern:
        return any(fnmatchcase(str(each), whole.replace("**/", "*")) for each in (path, *path.parents))
    return any(each.match(whole) for each in (path, *path.parents))


def _lost_files(project: Project, pattern: str) -> list[list[Path]]:
    """The stored files of a feed whose folder is gone, as with a lost mount. An empty folder is no fault."""
    if project.root.joinpath(*takewhile(lambda part: not glob.has_magic(part), Path(pattern).parts)).exists():
        return []
    stored = (project.root / state.source for state in Snapshots(project).states(today()) if state.content)
    return [[path] for path in stored if _covers(project, pattern, path)]


def is_followed(project: Project, path: Path) -> bool:
    """Whether a file that is written here would be taken in."""
    patterns = (feed.glob for feed in project.settings.feeds.values() if feed.glob is not None)
    return path.is_relative_to(drop_folder(project).resolve()) or any(_covers(project, p, path) for p in patterns)


def dropped_feeds(project: Project) -> list[str]:
    """Downloaded sources that the settings no longer name. Their last snapshots still count."""
    stored = ((state.source, state.content) for state in Snapshots(project).states(today()))
    downloaded = [name for name, content in stored if content and not content.public and "://" in content.origin]
    return [name for name in downloaded if name not in project.settings.feeds]


def empty_feeds(project: Project) -> dict[str, str]:
    """The feeds whose pattern matches nothing, as after a typing mistake or a lost mount."""
    feeds = project.settings.feeds.items()
    return {name: feed.glob for name, feed in feeds if feed.glob is not None and not any(_matches(project, feed.glob))}


def feed_offer(feed: Feed, source: str, paths: Sequence[Path]) -> Offer:
    offer = Offer(source, paths, options=feed.read_options(), licence=feed.licence, credit=feed.credit)
    if feed.url is None:
        return replace(offer, may_be_reused=True)
    origin = shown_address(feed.url)
    # An ending such as `.php` says nothing of the format, and would end up in the default benchmark's name.
    name = source + PurePosixPath(origin).suffix
    name = name if file_stem(name) == source else source
    return replace(offer, url=None if paths else feed.url, origin=origin, name=name, headers=feed.headers)


def public_offer(name: str, mirror: Path | None) -> Offer:
    source = PUBLIC_SOURCES[name]
    offer = Offer(
        name, public=True, licence=source.licence, credit=source.credit, name=source.file, origin=source.origin
    )
    if mirror is None:
        return replace(offer, url=source.url, folder=source.folder)
    path = mirror / name if source.folder else mirror / name / source.file
    # A mirror may lack some sources. One that has none is the wrong folder, and each source says what is missing.
    is_mirror = any((mirror / each).exists() for each in PUBLIC_SOURCES)
    return replace(offer, paths=[path], folder=source.folder, optional=is_mirror)


def file_offers(project: Project, bundles: Sequence[Sequence[Path]], options: ReadOptions | None) -> list[Offer]:
    """Offers for the files that a user names."""
    _refuse_if_simulated(project)
    given = options if options != ReadOptions() else None
    return [
        Offer(source_name(project, bundle[0]), bundle, options=given, unattended=False, may_be_reused=True)
        for bundle in bundles
    ]


def run_offers(project: Project, day: date, *, public: bool = False, mirror: Path | None = None) -> list[Offer]:
    """What a run takes in besides named files. Feeds show today's state, so a past date gets only a named mirror."""
    settings = project.settings
    if mirror and not (public or settings.public):
        raise BenchmetryError("--mirror says where the public sources are. Add --public to read them.")
    if public or mirror:
        _refuse_if_simulated(project)
    names = feed_names(project) if day == today() else []
    if public and day == today() and not settings.public:
        names += public_names(project)
    offers = [offer for name in names if name != DROP_FOLDER for offer in feed_offers(project, name)]
    if mirror:
        offers = [offer for offer in offers if not offer.public]
        offers += [public_offer(name, mirror) for name in public_names(project)]
    return [*(_dropped(project, offers) if DROP_FOLDER in names else ()), *offers]


def _refuse_if_simulated(project: Project) -> None:
    if project.settings.simulated:
        raise BenchmetryError(
            f"{project.root} holds simulated data, and takes no other. Choose another folder with -C."
        )


def overdue_sources(project: Project, states: Sequence[SourceState], as_of: date) -> dict[str, str]:
    """Each source that is stale or has shrunk, or is a followed feed with no good fetch lately, and why."""
    followed, limit = feed_names(project), project.settings.schedule.max_age_days
    overdue = {}
    for state in states:
        if state.problem:
            overdue[state.source] = state.problem
        elif state.losses:
            overdue[state.source] = f"{' '.join(state.losses)} If that is right, run with --accept-changes"
        elif state.good and state.source in followed and (as_of - state.good.date).days > limit:
            overdue[state.source] = f"its last good fetch was on {state.good.date}"
    return overdue
