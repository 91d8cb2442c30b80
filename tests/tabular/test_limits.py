"""Past a limit, a file is refused before it can use up the memory."""

import gzip
import io
import json
import os
import struct
import subprocess
import sys
import zipfile
import zlib

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import zstandard

from benchmetry.errors import InputError
from benchmetry.sources import limits
from benchmetry.sources.archive import Archive
from benchmetry.sources.loaders import parse_json, parse_yaml
from benchmetry.sources.reading import Document
from support.tabular import as_workbook, read, refusal

CAPPED = """
import json, resource, sys
resource.setrlimit(resource.RLIMIT_DATA, (2**30, 2**30))
from pathlib import Path
from benchmetry.settings.reading import ReadOptions
from benchmetry.sources.preview import preview
print(json.dumps({path.name: preview([path], ReadOptions()).error for path in Path(sys.argv[1]).iterdir()}))
"""
HEADER = b"model,benchmark,score\n"


def workbook_with(**replacements):
    content = io.BytesIO()
    plain = zipfile.ZipFile(io.BytesIO(as_workbook(Scores=[["model", "score"], ["a", 50]])))
    with zipfile.ZipFile(content, "w", zipfile.ZIP_DEFLATED) as changed:
        for name in plain.namelist():
            old, new = replacements.get(name.rpartition("/")[2].removesuffix(".xml"), (b"", b""))
            changed.writestr(name, plain.read(name).replace(old, new))
    return content.getvalue()


def parquet_of_one_long_text():
    column = pa.DictionaryArray.from_arrays(pa.repeat(pa.scalar(0, pa.int32()), 100_000), ["x" * 500_000])
    content = io.BytesIO()
    pq.write_table(pa.table({"model": column, "item": column, "score": column}), content, store_schema=False)
    return content.getvalue()


def bombs():
    aliases = "a0: &a0 [x, x]\n" + "".join(f"a{at + 1}: &a{at + 1} [*a{at}, *a{at}]\n" for at in range(40))
    shared = b'<row r="3">' + b'<c r="A3" t="s"><v>0</v></c>' * 5000 + b"</row></sheetData>"
    return {
        "gzip": (gzip.compress(HEADER) + gzip.compress(b"a,x,50\n" * 2**20) * 600, "times its size"),
        "json-depth": (b"[" * 1_000_000, "nests deeper"),
        "json-values": (b"[" + b"[]," * 20_000_001 + b"[]]", "JSON values"),
        "yaml-depth": (b"a: " + b"[" * 1_000_000, "nests deeper"),
        "yaml-aliases": (aliases.encode(), "aliases repeat"),
        "yaml-cycle": (b"a: &a [*a]\n", "contains itself"),
        "columns": (HEADER + b"," * 30_000_000, "columns"),
        "ragged": (HEADER + b"," * 100_000 + b"\n" + b"a\n" * 100_000, "limit of"),
        "json-keys": (json.dumps([{f"k{at}": 1} for at in range(50_000)]).encode(), "differ too much"),
        "xlsx-corner": (workbook_with(sheet1=(b'r="B2"', b'r="XFD1048576"')), "spans more"),
        "xlsx-member": (workbook_with(sheet1=(b"</sheetData>", b" " * 70_000_000)), "times its size"),
        "xlsx-count": (workbook_with(sharedStrings=(b'uniqueCount="3"', b'uniqueCount="999999999999"')), "damaged"),
        "xlsx-shared": (
            workbook_with(sharedStrings=(b"model", b"x" * 10**6), sheet1=(b"</sheetData>", shared)),
            "limit",
        ),
        "parquet-dictionary": (parquet_of_one_long_text(), "longer than 300"),
    }


@pytest.mark.skipif(sys.platform != "linux", reason="the cap covers all allocations only on Linux")
def test_bombs_are_refused_under_a_memory_cap(tmp_path):
    causes = {}
    for name, (content, causes[name]) in bombs().items():
        (tmp_path / name).write_bytes(content)
    with (tmp_path / "size").open("wb") as sparse:
        sparse.write(HEADER * 10_000)
        sparse.truncate(limits.FILE_BYTES + 1)
    causes["size"] = "over the limit of 4,096 MiB"
    threads = dict.fromkeys(["POLARS_MAX_THREADS", "OPENBLAS_NUM_THREADS", "OMP_NUM_THREADS"], "1")
    command = [sys.executable, "-c", CAPPED, str(tmp_path)]
    done = subprocess.run(command, capture_output=True, text=True, env=os.environ | threads, check=False)
    assert done.returncode == 0, done.stderr
    errors = json.loads(done.stdout)
    assert {name: errors[name] for name, cause in causes.items() if cause not in str(errors[name])} == {}


def test_nesting_is_allowed_up_to_the_limit_and_not_counted_within_strings():
    for parse in (parse_json, parse_yaml):
        assert parse("[" * 100 + json.dumps('\\"' + "[" * 500 + "\\") + "]" * 100, "file")
        with pytest.raises(InputError, match="nests deeper"):
            parse("[" * 101 + "]" * 101, "file")


def test_a_line_has_a_limit(monkeypatch):
    monkeypatch.setattr(limits, "LINE_BYTES", 100)
    assert "line 2: the line is over the limit" in refusal('{"model": "a"}\n{"model": "' + "b" * 100 + '"}\n')


def test_no_file_runs_code(tmp_path):
    mark = tmp_path / "ran"
    assert "never loaded" in refusal(b"\x80\x04cos\nmkdir\n(V" + bytes(mark) + b"\ntR.")
    assert "not valid YAML" in refusal(f"- model: !!python/object/apply:os.mkdir ['{mark}']\n")
    assert not mark.exists()


def test_a_cut_gzip_file_is_refused_and_not_read_in_part():
    content = gzip.compress(HEADER + b"".join(b"m%d,x,50\n" % at for at in range(5000)))
    assert read(content).accepted == 5000
    assert "cut short" in refusal(content[:-20])


def zstandard_zip(content, stated_size):
    """A one-member zip in two frames. It is written as stored, and then relabelled."""
    packed, file = zstandard.compress(content[:3]) + zstandard.compress(content[3:]), io.BytesIO()
    with zipfile.ZipFile(file, "w") as archive:
        archive.writestr("a.json", packed)
    raw = bytearray(file.getvalue())
    entry = raw.rindex(b"PK\x01\x02")
    struct.pack_into("<H", raw, entry + 10, 93)
    struct.pack_into("<III", raw, entry + 16, zlib.crc32(content), len(packed), stated_size)
    return bytes(raw)


def test_a_zstandard_member_is_read_and_held_to_its_stated_size(tmp_path):
    path = tmp_path / "log.eval"
    path.write_bytes(zstandard_zip(b"[1, 2, 3]", 9))
    with Archive(Document("log.eval", path)) as archive:
        assert archive.json("a.json") == [1, 2, 3]
    path.write_bytes(zstandard_zip(b" " * 10**6, 9))
    with Archive(Document("log.eval", path)) as archive, pytest.raises(InputError, match="size or checksum"):
        archive.read("a.json")


def test_the_last_of_two_members_with_one_name_counts(tmp_path):
    path = tmp_path / "log.eval"
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive, pytest.warns(UserWarning, match="Duplicate"):
        archive.writestr("a.json", "1")
        archive.writestr("a.json", "2")
    with Archive(Document("log.eval", path)) as archive:
        assert (archive.names, archive.json("a.json")) == (["a.json"], 2)
