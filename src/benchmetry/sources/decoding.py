"""A file's bytes and text within the limits, whether or not it is gzipped and however it is encoded."""

import codecs
import gzip
import io
import os
import re
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from typing import IO, TextIO, cast

from benchmetry.errors import InputError
from benchmetry.sources import limits
from benchmetry.sources.reading import Document

_BLOCK = 4 * limits.MIB
_GZIP = b"\x1f\x8b"
# UTF-32's little-endian mark starts with UTF-16's, so it is tried first.
_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF8, "utf-8-sig"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
)
_BINARY = re.compile(r"[\x00-\x08\x0e-\x19\x1c-\x1f]")
# Real UTF-8, or a whole word in another script: Windows-1252 would garble either.
_NOT_WESTERN = re.compile(rb"[\xc2-\xdf][\x80-\x9f\xa1-\xbf]|[\xe0-\xef][\x80-\xbf]{2}|[\x80-\xff]{4}")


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


def head(document: Document, size: int = 65536) -> str:
    """The first text, for telling formats apart. Empty if the file is binary or cannot be read."""
    start = head_bytes(document, size)
    text = start.decode(_evident_encoding(start) or "utf-8", errors="replace")
    return "" if len(_BINARY.findall(text, 0, 4096)) > min(len(text), 4096) / 50 else text


def _evident_encoding(start: bytes) -> str | None:
    for mark, encoding in _MARKS:
        if start.startswith(mark):
            return encoding
    even, odd = start[0:1024:2], start[1:1024:2]
    for zeros, letters, encoding in ((odd, even, "utf-16-le"), (even, odd, "utf-16-be")):
        if zeros.count(0) > len(zeros) / 2 and letters.count(0) <= len(letters) / 20:
            return encoding
    return None


def _first_fault(pieces: Iterator[bytes], encoding: str) -> int | None:
    """The line on which the bytes stop being text in this encoding, if they do."""
    decoder, line = codecs.getincrementaldecoder(encoding)(), 1
    try:
        for piece in pieces:
            line += decoder.decode(piece).count("\n")
        decoder.decode(b"", final=True)
    except UnicodeError as error:
        before = error.object[: error.start] if isinstance(error, UnicodeDecodeError) else b""
        return line + before.count(b"\n")
    return None


def find_encoding(document: Document, stated: str | None = None) -> str:
    """The encoding that the whole file is valid in: by its mark, as stated, UTF-8 or else Windows-1252."""
    encoding = _evident_encoding(head_bytes(document, 1024)) or stated or "utf-8"
    line = _first_fault(blocks(document), encoding)
    if line is None:
        return encoding
    guess = encoding == "utf-8" and not stated and not any(map(_NOT_WESTERN.search, blocks(document)))
    if guess and _first_fault(blocks(document), "cp1252") is None:
        return "cp1252"
    cause = f"this is not valid {encoding} text; save the file as UTF-8, or name its encoding with --encoding"
    raise InputError(document.name, cause, f"line {line}")


@contextmanager
def open_text(document: Document, encoding: str, *, newline: str | None = None) -> Iterator[TextIO]:
    """The text as a stream. The encoding comes from `find_encoding`, which has also checked the size."""
    with open_bytes(document) as stream, io.TextIOWrapper(stream, encoding, newline=newline) as text:
        yield text


def line_end(document: Document) -> str | None:
    """The `newline` for JSON Lines: a line feed alone, unless the file has only carriage returns."""
    start = head(document)
    return None if "\r" in start[:-1] and "\n" not in start else "\n"


def read_line(stream: TextIO, name: str, number: int) -> str:
    line = stream.readline(limits.LINE_BYTES + 1)
    limits.check_size(name, len(line), limits.LINE_BYTES, "the line", f"line {number}")
    return line


def read_text(document: Document, encoding: str | None = None, limit: int | None = None) -> str:
    content = read_bytes(document, limit)
    return content.decode(find_encoding(document, encoding))


def decode(content: bytes, name: str) -> str:
    """The text of bytes that are already in memory, such as an archive's member."""
    evident = _evident_encoding(content[:1024])
    for encoding in [evident] if evident else ["utf-8"] if _NOT_WESTERN.search(content) else ["utf-8", "cp1252"]:
        try:
            return content.decode(encoding)
        except UnicodeError:
            continue
    raise InputError(name, "it is not valid UTF-8, UTF-16 or Windows-1252 text")
