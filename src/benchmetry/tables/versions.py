"""Versions, and what a version says about itself."""

from benchmetry.conventions import TIERS
from benchmetry.tables.schema import BENCHMARK, MODEL, Column, Table

VERSIONS = Table(
    "versions",
    "Every published version. `history.<table>` holds each one's rows.",
    (
        Column("version", "BIGINT", "The version's number, in order of publication.", required=True),
        Column("as_of", "DATE", "It sees each source's newest snapshot on or before this date.", required=True),
        Column("is_current", "BOOLEAN", "The tables in `main` hold this version.", required=True),
        Column("published_at", "TIMESTAMP", "When it was published, in UTC.", required=True),
        Column("simulated", "BOOLEAN", "Its data is simulated, not measured.", required=True),
        Column("data_fingerprint", "VARCHAR", "Hash of the snapshots, their health and the user's audit files."),
        Column("names_fingerprint", "VARCHAR", "Hash of the user's alias and metadata files."),
        Column("settings_fingerprint", "VARCHAR", "Hash of the settings that change results."),
        Column("code_fingerprint", "VARCHAR", "Hash of the code and of the numerical libraries' versions."),
    ),
    key=("version",),
)
NOTICES = Table(
    "notices",
    "Why a table is empty, a verdict withheld or a fit failed, and what else deserves a look.",
    (
        Column("stage", "VARCHAR", "The stage that wrote the notice.", required=True),
        Column(
            "kind",
            "VARCHAR",
            "`withheld` for too little data, `failed` for a fit that broke, otherwise `note`.",
            required=True,
            values=("note", "withheld", "failed"),
        ),
        Column("subject", "VARCHAR", "The benchmark or source that it concerns, if one."),
        Column("message", "VARCHAR", "The notice.", required=True),
    ),
)
TRACK_RECORD = Table(
    "track_record",
    "Estimates from earlier versions, scored against the measurements that arrived later.",
    (
        MODEL,
        BENCHMARK,
        Column("unit", "VARCHAR", "`percent` or `rating`.", required=True),
        Column("estimated_as_of", "DATE", "The date of the last version that estimated the cell.", required=True),
        Column("measured_as_of", "DATE", "The date of the first version that measured it.", required=True),
        Column("tier", "VARCHAR", "The estimate's tier.", required=True, values=TIERS),
        Column("estimate", "DOUBLE", "The estimate.", required=True),
        Column("lo", "DOUBLE", "The lower end of its 90% interval."),
        Column("hi", "DOUBLE", "The upper end of its 90% interval."),
        Column("measured", "DOUBLE", "The measured score in this version.", required=True),
        Column("error", "DOUBLE", "The estimate minus the measured score.", required=True),
        Column("inside", "BOOLEAN", "The measured score lies in the interval."),
    ),
    key=("model", "benchmark"),
    ordered=(("lo", "hi"),),
)
