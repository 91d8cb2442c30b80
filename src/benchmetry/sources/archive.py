"""The members of a zip file and the rows of a Parquet file, within the limits. Nothing is ever extracted to disk."""

import io
import struct
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from typing import IO, Any, Self

import zstandard

from benchmetry.errors import InputError
from benchmetry.sources import limits
from benchmetry.sources.decoding import head_bytes, read_bytes
from benchmetry.sources.loaders import parse_json
from benchmetry.sources.reading import Document

PARQUET = b"PAR1"
_ZSTANDARD = 93
_LOCAL_HEADER = struct.Struct("<26xHH")
_DAMAGE = (zipfile.BadZipFile, zlib.error, zstandard.ZstdError, struct.error, EOFError, OSError, ValueError)


def is_zip(document: Document) -> bool:
    return head_bytes(document, 4) in (b"PK\x03\x04", b"PK\x05\x06")


def _seekable(document: Document, magic: bytes) -> IO[bytes]:
    """A file that starts with `magic`, opened for random access. A gzipped one is decompressed into memory."""
    stream = document.path.open("rb")
    if stream.read(len(magic)) == magic:
        stream.seek(0)
        return stream
    stream.close()
    return io.BytesIO(read_bytes(document))


@contextmanager
def open_parquet(document: Document) -> Iterator[Any]:
    """An Arrow `ParquetFile`, which is refused from its footer before anything is decompressed.

    Its columns of text come as dictionaries, since a long text may be repeated in every row.
    """
    import pyarrow as pa
    import pyarrow.parquet as pq

    name, size = document.name, document.path.stat().st_size
    limits.check_size(name, size, limits.FILE_BYTES, "the file")
    try:
        with _seekable(document, PARQUET) as stream:
            metadata = pq.read_metadata(stream)
            limits.check_shape(name, metadata.num_rows, metadata.num_columns)
            groups = [metadata.row_group(at) for at in range(metadata.num_row_groups)]
            limits.check_shape(name, sum(g.column(at).num_values for g in groups for at in range(g.num_columns)), 1)
            limits.check_expansion(name, size, sum(group.total_byte_size for group in groups))
            names = metadata.schema.to_arrow_schema().names
            texts = [leaf.path for leaf in metadata.schema if leaf.physical_type == "BYTE_ARRAY" and leaf.path in names]
            yield pq.ParquetFile(stream, metadata=metadata, read_dictionary=texts)
    except (pa.ArrowException, OSError, UnicodeError) as error:
        raise InputError(name, f"the Parquet file is damaged or cut short ({error!s:.120})") from None


class Archive:
    """A zip file with stored, Deflate or Zstandard members. Of members with one name, the last counts."""

    def __init__(self, document: Document) -> None:
        self.name = document.name
        self._taken: dict[str, int] = {}
        self._total = 0
        try:
            self._size = document.path.stat().st_size
            limits.check_size(self.name, self._size, limits.FILE_BYTES, "the file")
            self._file = _seekable(document, b"PK")
        except OSError as error:
            raise InputError(self.name, f"it cannot be opened ({error.strerror})") from None
        try:
            self._zip = zipfile.ZipFile(self._file)
        except (*_DAMAGE, NotImplementedError) as error:
            self._file.close()
            raise InputError(self.name, f"the zip file is damaged or cut short ({error})") from None
        self._members = {member.filename: member for member in self._zip.infolist() if member.filename[-1:] != "/"}
        if len(self._members) > limits.ARCHIVE_MEMBERS:
            self._file.close()
            raise InputError(self.name, f"it is over the limit of {limits.ARCHIVE_MEMBERS:,} members")

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._zip.close()
        self._file.close()

    def __contains__(self, member: str) -> bool:
        return member in self._members

    @property
    def names(self) -> list[str]:
        return list(self._members)

    def read(self, member: str) -> bytes:
        if member not in self._members:
            raise InputError(self.name, f"it has no member {member}")
        info = self._members[member]
        limits.check_size(self.name, info.file_size, limits.DOCUMENT_BYTES, "the decompressed member", member)
        self._total += info.file_size - self._taken.get(member, 0)
        self._taken[member] = info.file_size
        limits.check_expansion(self.name, self._size, self._total)
        if info.flag_bits & 1:
            raise InputError(self.name, "it is encrypted; save it without a password", member)
        try:
            if info.compress_type == _ZSTANDARD:
                return self._zstandard(info)
            if info.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
                raise InputError(self.name, "it is compressed with neither Deflate nor Zstandard", member)
            with self._zip.open(info) as stream:
                # The stated size bounds the work, even when it is false.
                return stream.read(info.file_size + 1)
        except (*_DAMAGE, NotImplementedError, OverflowError) as error:
            raise InputError(self.name, f"the member is damaged ({error})", member) from None

    def json(self, member: str) -> Any:
        return parse_json(self.read(member), f"{self.name}, {member}")

    def _zstandard(self, info: zipfile.ZipInfo) -> bytes:
        """`zipfile` reads this method only from Python 3.14. A large member may span several frames."""
        self._file.seek(info.header_offset)
        self._file.seek(sum(_LOCAL_HEADER.unpack(self._file.read(_LOCAL_HEADER.size))), io.SEEK_CUR)
        packed = self._file.read(min(info.compress_size, limits.DOCUMENT_BYTES))
        with zstandard.ZstdDecompressor().stream_reader(packed, read_across_frames=True) as stream:
            content = stream.read(info.file_size + 1)
        if len(content) != info.file_size or zlib.crc32(content) != info.CRC:
            raise zipfile.BadZipFile("its size or checksum is wrong")
        return content
