import polars as pl

from benchmetry.sources.reading import Document
from benchmetry.sources.tabular.parquet import read_parquet


def test_numbers_and_flags_become_their_text_and_a_null_a_blank(tmp_path):
    columns = {"id": [7, None, 7, -1], "score": [1.0, 0.25, None, 1.0], "ok": [None, True, False, True]}
    pl.DataFrame(columns).with_columns(single=pl.col("score").cast(pl.Float32)).write_parquet(path := tmp_path / "a")
    cells = read_parquet(Document(path.name, path)).cells
    assert [cells[:, at].to_list() for at in range(4)] == [
        ["id", "7", "", "7", "-1"],
        ["score", "1", "0.25", "", "1"],
        ["ok", "", "true", "false", "true"],
        ["single", "1", "0.25", "", "1"],
    ]
