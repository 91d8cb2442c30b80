"""A file's bytes and text within the limits, whether or not it is gzipped and however it is encoded."""

import gzip
import io
import os
import re
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from typing import IO, TextIO, cast

from charset_normalizer import from_bytes

from benchmetry.errors import InputError
from benchmetry.sources import limits
from benchmetry.sources.reading import Document

_BLOCK = 4 * limits.MIB
_GZIP = b"\x1f\x8b"
_ENCODINGS = ["utf_8", "cp1252", "utf_16", "utf_32"]
_BINARY = re.compile(r"[\x00-\x08\x0e-\x19\x1c-\x1f]")


@contextmanager
def open_bytes(document: Document) -> Iterator[IO[bytes]]:
    """The content as a stream, without gzip. It is not bounded: read a stated amount, or use `blocks`."""
    try:
        if document.path.exists() and not document.path.is_file():
            raise InputError(document.name, "it is not a regular file")
        with document.path.open("rb") as raw:
            packed = raw.read(2) == _GZIP
            raw.seek(0)
            yield cast(IO[bytes], gzip.GzipFile(fileobj=raw)) if packed else raw
    except (EOFError, zlib.error, gzip.BadGzipFile) as error:
        raise InputError(document.name, f"the gzip data is damaged or cut short ({error})") from None
    except OSError as error:
        raise InputError(document.name, f"it cannot be opened ({error.strerror or error})") from None


def blocks(document: Document, limit: int | None = None) -> Iterator[bytes]:
    """The content in pieces, refused as soon as it passes a limit."""
    limit = limit or limits.FILE_BYTES
    with open_bytes(document) as stream:
        stored, seen = document.path.stat().st_size, 0
        limits.check_size(document.name, stored, limit, "the file")
        while block := stream.read(_BLOCK):
            seen += len(block)
            limits.check_size(document.name, seen, limit, "the decompressed content")
            if isinstance(stream, gzip.GzipFile):
                limits.check_expansion(document.name, os.lseek(stream.fileno(), 0, os.SEEK_CUR), seen)
            yield block


def read_bytes(document: Document, limit: int | None = None) -> bytes:
    return b"".join(blocks(document, limit or limits.DOCUMENT_BYTES))


def head_bytes(document: Document, size: int = 65536) -> bytes:
    """The first bytes, for telling formats apart. Empty if the file cannot be read."""
    try:
        with open_bytes(document) as stream:
            return stream.read(size)
    except InputError:
        return b""


def _encoding(content: bytes, stated: str | None = None) -> str:
    """A stated encoding may be meant for another file of the run, so a byte-order mark comes before it."""
    # The library takes a table's symbols for noise. Given one byte to judge, it goes by which encoding is valid.
    match = from_bytes(content, 1, 1, threshold=3, cp_isolation=_ENCODINGS, preemptive_behaviour=False).best()
    found = match.encoding if match and (match.bom or not stated) else stated or "utf_8"
    return "utf-8-sig" if found == "utf_8" else found.replace("_", "-")


def _whole_characters(piece: bytes, size: int) -> bytes:
    """A piece that was cut at `size` bytes, back to where it ends between characters."""
    ends = (end for end in range(size - size % 4, 0, -4) if piece[end - 4 : end].isascii())
    return piece if len(piece) < size else piece[: next(ends, size)]


def head(document: Document, size: int = 65536, encoding: str | None = None) -> str:
    """The first text, for telling formats apart. Empty if the file is binary or cannot be read."""
    if (size, encoding) not in document.heads:
        start = head_bytes(document, size)
        text = start.decode(_encoding(_whole_characters(start, size), encoding), errors="replace")
        document.heads[size, encoding] = "" if len(_BINARY.findall(text, 0, 4096)) > min(len(text), 4096) / 50 else text
    return document.heads[size, encoding]


def find_encoding(document: Document, stated: str | None = None) -> str:
    """The encoding of a file that is read as a stream, from where it first is more than ASCII."""
    first = sample = b""
    for block in blocks(document):
        first = first or block
        if len(sample) <= _BLOCK and (sample or not block.isascii()):
            sample += block
    return _encoding(_whole_characters(sample, 2 * _BLOCK) or first, stated)


def _not_text(name: str, encoding: str, place: str | None = None) -> InputError:
    advice = "save the file as UTF-8, or name its encoding with --encoding"
    return InputError(name, f"this is not valid {encoding.removesuffix('-sig')} text; {advice}", place)


@contextmanager
def open_text(document: Document, encoding: str, *, newline: str | None = None) -> Iterator[TextIO]:
    """The text as a stream. The encoding comes from `find_encoding`, which has also checked the size."""
    try:
        with open_bytes(document) as stream, io.TextIOWrapper(stream, encoding, newline=newline) as text:
            yield text
    except UnicodeError:
        raise _not_text(document.name, encoding) from None


def line_end(document: Document) -> str | None:
    """The `newline` for JSON Lines: a line feed alone, unless the file has only carriage returns."""
    start = head(document)
    return None if "\r" in start[:-1] and "\n" not in start else "\n"


def read_line(stream: TextIO, name: str, number: int) -> str:
    line = stream.readline(limits.LINE_BYTES + 1)
    limits.check_size(name, len(line), limits.LINE_BYTES, "the line", f"line {number}")
    return line


def read_text(document: Document, encoding: str | None = None, limit: int | None = None) -> str:
    return decode(read_bytes(document, limit), document.name, encoding)


def decode(content: bytes, name: str, stated: str | None = None) -> str:
    """The text of bytes that are already in memory, such as an archive's member."""
    encoding = _encoding(content, stated)
    try:
        return content.decode(encoding)
    except UnicodeDecodeError as error:
        raise _not_text(name, encoding, f"line {content.count(10, 0, error.start) + 1}") from None
