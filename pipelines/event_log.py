"""A quicker writer for Dagster's SQLite event log. The files are Dagster's own, and its own class reads them.

That class opens a database and compiles its SQL anew for every event, which costs a run ten seconds and 3 MB. Dagster
has no public way to extend it, so this module alone imports Dagster's private ones.
"""

# ruff: noqa: TID251

from collections.abc import Iterator, Sequence
from contextlib import contextmanager, nullcontext
from functools import cache
from pathlib import Path
from typing import Any

import dagster as dg
import sqlalchemy
import yaml
from dagster._core.events import ASSET_CHECK_EVENTS, ASSET_EVENTS, EVENT_TYPE_TO_PIPELINE_RUN_STATUS
from dagster._core.instance.ref import InstanceRef
from dagster._core.storage.event_log.base import AssetEntry, AssetRecord
from dagster._core.storage.event_log.schema import SqlEventLogStorageTable
from dagster._core.storage.event_log.sqlite.sqlite_event_log import SqliteEventLogStorage

# Three quarters of a run's events say only that a value was passed on, or that a step is planned.
_UNRECORDED = {
    dg.DagsterEventType.STEP_INPUT,
    dg.DagsterEventType.LOADED_INPUT,
    dg.DagsterEventType.STEP_OUTPUT,
    dg.DagsterEventType.HANDLED_OUTPUT,
    dg.DagsterEventType.ASSET_MATERIALIZATION_PLANNED,
    dg.DagsterEventType.ASSET_CHECK_EVALUATION_PLANNED,
}
_INDEXED = {*ASSET_EVENTS, *ASSET_CHECK_EVENTS, *EVENT_TYPE_TO_PIPELINE_RUN_STATUS}
_INSERT = SqlEventLogStorageTable.insert()
_BUSY_SECONDS = 30
_STORAGE_KEYS = {"storage", "event_log_storage"}


def instance_for_one_run(home: Path) -> dg.DagsterInstance:
    """The instance in this folder. It gets the quicker writer unless its settings name a storage of their own."""
    overrides: dict[str, object] = {
        "telemetry": {"enabled": False},
        # Capturing the output would start two more processes.
        "compute_logs": {"module": "dagster._core.storage.noop_compute_log_manager", "class": "NoOpComputeLogManager"},
        "python_logs": {"python_log_level": "INFO"},
    }
    if _STORAGE_KEYS & (yaml.safe_load((home / "dagster.yaml").read_text()) or {}).keys():
        return dg.DagsterInstance.local_temp(str(home), overrides)
    folder = {"base_dir": str(home / "history" / "runs")}
    overrides["event_log_storage"] = {"module": __name__, "class": BriefEventLog.__name__, "config": folder}
    stores = InstanceRef.from_dir(str(home), overrides=overrides)
    # Only `serve` has schedules, so a command does not wait for their database.
    return dg.DagsterInstance.from_ref(stores._replace(storage_data=None, schedule_storage_data=None))


class BriefEventLog(SqliteEventLogStorage):
    """For one run of one date, whose process holds the project's lock: nobody else materialises assets meanwhile."""

    def __init__(self, base_dir: str, inst_data: Any = None) -> None:
        self._connections: dict[str, sqlalchemy.Connection] = {}
        self._made: dict[dg.AssetKey, dg.EventLogRecord] = {}
        super().__init__(base_dir, inst_data)
        # Dagster asks again at every event whether its schema is up to date.
        for question in ("has_table", "has_secondary_index", "_has_asset_key_col_on_connection"):
            setattr(self, question, cache(getattr(self, question)))

    @classmethod
    def from_config_value(cls, inst_data: Any, config_value: Any) -> "BriefEventLog":
        return cls(config_value["base_dir"], inst_data)

    @contextmanager
    def _connect(self, shard: str) -> Iterator[sqlalchemy.Connection]:
        if shard not in self._connections:
            engine = sqlalchemy.create_engine(
                self.conn_string_for_shard(shard),
                poolclass=sqlalchemy.NullPool,
                connect_args={"timeout": _BUSY_SECONDS},
            )
            connection = self._connections[shard] = engine.connect()
            with connection.begin():
                connection.exec_driver_sql("PRAGMA journal_mode = WAL")
                connection.exec_driver_sql("PRAGMA synchronous = NORMAL")
                SqlEventLogStorageTable.create(connection, checkfirst=True)
        connection = self._connections[shard]
        with nullcontext() if connection.in_transaction() else connection.begin():
            yield connection

    def store_event(self, event: dg.EventLogEntry) -> None:
        """Every event goes to its run's file. Those about assets, checks and the run's status also go to the index."""
        kind = event.dagster_event_type
        if kind in _UNRECORDED:
            return
        row = self._event_to_row(event)
        with self.run_connection(event.run_id) as connection:
            connection.execute(_INSERT, row)
        if kind not in _INDEXED:
            return
        with self.index_connection() as connection:
            number = connection.execute(_INSERT, row).lastrowid
            if kind in ASSET_EVENTS:
                self._store_asset_event_tags(connection, [event], [number])
                self._store_asset_event(connection, event, number)
            elif kind in ASSET_CHECK_EVENTS:
                # No planned check is recorded, so there is no row to update.
                self._store_runless_asset_check_evaluation(event, number)
        if made := event.asset_materialization:
            self._made[made.asset_key] = dg.EventLogRecord(number, event)

    # Each step and check looks up the materialisations that this run has just stored. They are answered from memory.

    def get_asset_records(self, asset_keys: Sequence[dg.AssetKey] | None = None) -> Sequence[AssetRecord]:
        if asset_keys is None or not self._made.keys() >= set(asset_keys):
            return super().get_asset_records(asset_keys)
        entries = (AssetEntry(asset_key=key, last_materialization_record=self._made[key]) for key in asset_keys)
        return [AssetRecord(storage_id=0, asset_entry=entry) for entry in entries]

    def fetch_materializations(self, records_filter: Any, limit: int, *more: Any, **options: Any) -> Any:
        key = getattr(records_filter, "asset_key", records_filter)
        if limit == 1 and (record := self._made_for(key, getattr(records_filter, "asset_partitions", None))):
            return dg.EventRecordsResult([record], cursor="", has_more=False)
        return super().fetch_materializations(records_filter, limit, *more, **options)

    def get_latest_tags_by_partition(self, asset_key: dg.AssetKey, *query: Any, **options: Any) -> Any:
        record = self._made_for(asset_key, options.get("asset_partitions", []))
        if record and (made := record.asset_materialization):
            return {made.partition: made.tags}
        return super().get_latest_tags_by_partition(asset_key, *query, **options)

    def _made_for(self, key: dg.AssetKey, partitions: Sequence[str] | None) -> dg.EventLogRecord | None:
        """This run's materialisation, if the question is about its date or about any."""
        record = self._made.get(key)
        return record if record and partitions in (None, [record.partition_key]) else None

    def delete_events(self, run_id: str) -> None:
        """Only from the index: the caller removes the run's own file."""
        with self.index_connection() as connection:
            self.delete_events_for_run(connection, run_id)

    def dispose(self) -> None:
        while self._connections:
            self._connections.popitem()[1].close()
        super().dispose()
