"""Tell a table's format from its content, and turn it into grids."""

import re
from itertools import islice

from benchmetry.settings.reading import ReadOptions
from benchmetry.sources import limits
from benchmetry.sources.archive import PARQUET, is_zip
from benchmetry.sources.decoding import head, open_bytes, read_text
from benchmetry.sources.loaders import parse_json, parse_yaml, text_lines
from benchmetry.sources.reading import Document
from benchmetry.sources.tabular.delimited import read_delimited
from benchmetry.sources.tabular.fields import is_header
from benchmetry.sources.tabular.grid import CellGrid
from benchmetry.sources.tabular.jsonlines import WRAPPING, read_json_lines
from benchmetry.sources.tabular.ledger import NotResults
from benchmetry.sources.tabular.markup import has_html_table, has_latex_table, is_rule, read_markup
from benchmetry.sources.tabular.nested import JSON_AS_TEXT, YamlAsText, find_tables

_FOREIGN = {
    rb"\x80[\x02-\x05]": "a Python pickle, which can run code and is never loaded; save the table as CSV or Parquet",
    rb"\xd0\xcf\x11\xe0": "an old or password-protected Excel file; save it as xlsx without a password, or as CSV",
    rb"%PDF": "a PDF; copy the table into a CSV file",
    rb"\x28\xb5\x2f\xfd|BZh\d1AY|\xfd7zXZ|7z\xbc\xaf|\x1f\x8b": "compressed by more than plain gzip; decompress it",
    rb"(?s).{257}ustar": "a tar archive; unpack it and give the folder",
    rb"SQLite format 3|(?s:.{8})DUCK|ARROW1": "a database or Arrow file; export the table as CSV or Parquet",
    rb"version https://git-lfs": "a Git LFS pointer; fetch the file itself with `git lfs pull`",
    rb"(?i)(\xef\xbb\xbf)?\s*<(!doctype|html|\?xml)": "a web page or XML; download the table itself, as CSV or JSON",
}
_OPENING = re.compile(r"(?:\s*+(?:```|//).*\n)+")
_FRONT_MATTER = re.compile(r"(?s)---\s*\n.*?\n---\s*\n")
_JSON = re.compile(r'\s*(\{|\[\s*([\[{"\]]|[-0-9.]+\s*,|$))')
_YAML_LINE = re.compile(r"""\s+\S|-(\s|$)|---|\.\.\.|%YAML|("[^"]*"|'[^']*'|[^\s,;|"][^,;\t|]*):(\s|$)""")


def _unwrapped(text: str) -> str:
    """The text without a code fence around it or comment lines before it. Every other line keeps its number."""
    opening = _OPENING.match(text)
    if not opening:
        return text
    return "\n" * opening[0].count("\n") + text[opening.end() :].rstrip().removesuffix("```")


def _is_json_lines(document: Document, options: ReadOptions) -> bool:
    content = (line.strip() for _, line in text_lines(document, options.encoding) if not line.startswith(WRAPPING))
    lines = list(islice(content, 3))
    records = [line.startswith("{") and line.endswith("}") for line in lines]
    return len(lines) > 1 and lines[0].startswith("{") and not lines[0].endswith(("{", "[", ",")) and any(records)


def text_format(start: str) -> str:
    """`JSON`, `YAML`, `CSV` or `Markdown`, which takes in HTML and LaTeX, from the first text of a file."""
    start = _unwrapped(start)
    if _JSON.match(start):
        return "JSON"
    if has_latex_table(start) or has_html_table(start):
        first = re.split(r"[,;\t]", start.lstrip().partition("\n")[0])
        return "CSV" if is_header(first) else "Markdown"
    # A model card opens with YAML, which says nothing of what follows.
    if (card := _FRONT_MATTER.match(start)) and any(map(is_rule, start[card.end() :].splitlines())):
        return "Markdown"
    lines = [line for line in re.split(r"\r\n?|\n", start) if line.strip()]
    content = [line for line in lines if not line.lstrip().startswith("#")][:30]
    structured = [bool(_YAML_LINE.match(line)) for line in content]
    has_keys = any(re.search(r":(\s|$)|^- +\[", line) for line in content[:5])
    if has_keys and structured[0] and sum(structured) >= 0.9 * len(content):
        return "YAML"
    # A cell of a CSV file can quote a Markdown table.
    cells = re.split(r"[,;\t]", lines[0]) if lines and "|" not in lines[0] else []
    return "Markdown" if any(map(is_rule, lines)) and not (is_header(cells) and '"' in start) else "CSV"


def read_grids(document: Document, options: ReadOptions) -> list[CellGrid]:
    """Every table in the file. The libraries for workbooks and Parquet load only when they are needed."""
    name = document.name
    with open_bytes(document) as stream:
        start = stream.read(65536)
    if start.startswith(PARQUET):
        from benchmetry.sources.tabular.parquet import read_parquet

        return [read_parquet(document)]
    if is_zip(document):
        from benchmetry.sources.tabular.workbook import read_workbook

        return read_workbook(document, options.sheet)
    for signature, what in _FOREIGN.items():
        if re.match(signature, start) and not ("web page" in what and b"<table" in start.lower()):
            raise NotResults(name, f"it is {what}")
    if not (text := head(document, encoding=options.encoding)) and start not in (b"", b"\xef\xbb\xbf", b"\xff\xfe"):
        raise NotResults(name, "it is not text, Parquet or xlsx; UTF-16 with no byte-order mark needs --encoding")
    match "CSV" if options.separator else text_format(text):
        case "JSON" if _is_json_lines(document, options):
            return [read_json_lines(document, options)]
        case "JSON":
            content = parse_json(_unwrapped(read_text(document, options.encoding)), name, decoder=JSON_AS_TEXT)
            return find_tables(content, name, "JSON", options)
        case "YAML":
            content = parse_yaml(
                _unwrapped(read_text(document, options.encoding, limits.YAML_BYTES)), name, loader=YamlAsText
            )
            return find_tables(content, name, "YAML", options)
        case "Markdown":
            return read_markup(read_text(document, options.encoding, limits.MARKDOWN_BYTES), name)
    return [read_delimited(document, options)]
