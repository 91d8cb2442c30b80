"""The tables of a document: Markdown's pipe tables, HTML's and LaTeX's, each under its heading or caption."""

import html
import re
from bisect import bisect_left
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cache
from html.parser import HTMLParser
from itertools import chain, pairwise
from typing import Any

from benchmetry.errors import InputError
from benchmetry.sources.tabular.grid import CellGrid, GridBuilder

_MOST_CELLS, _MOST_TABLES, _LONGEST_MARKUP = 500_000, 1000, 2000
_MARKUP = r"<[A-Za-z/]|\]\(|[*`\\]|&#?\w+;|(^|\s)_"
_RULE = re.compile(r"(?=.*\|)(?=.*-)[-:|+ \t]+")
_BETWEEN_CELLS = re.compile(r"(?<=[^\\])\|(?=.)")
_RAISED = re.compile(r"(?i)<sup\b[^<>]*>(?:[^<]|</?(?:a|b|i|em)\b[^<>]*>)*</sup>(?!-?[a-z])")
_TAGS = re.compile(r"(?i)(?:</?(?:[abiup]|em|strong|span|code|ins|su[bp]|img|div|font|small|mark|br)\b[^<>]*>)+")
_TABULAR = re.compile(r"\\begin\{(?:tabular[x*y]?|longtable|tabu|NiceTabular)\}")
_GROUP = r"\{(?:[^{}]|\{(?:[^{}]|\{[^{}]*\})*\})*\}"
_SPAN = re.compile(r"\\multi(column|row)\s*(?:\[\w\])?\{(-?\d{1,3})\}\s*(?:\*|" + _GROUP + ")")
_MACRO = re.compile(r"\\(?!\w*(?:rule|line|space|skip|quad|size|strut)\b)([A-Za-z]+)(?:\{\})?[\s}]*$")
_LATEX = [
    (r"\\(?:c(?:mid|dash)?(?:rule|line)|specialrule)\s*(?:\([lr]*\))?(?:\{[^{}]*\})+|^\s*\[[-\d.]+\w\w\]", ""),
    (r"\\(?:\w*color|colorbox|cite\w*|ref|label|footnote\w*|tnote|[hv]space\*?|rotatebox|href|rule|[hv]?phantom)(?:\[[^][]*\])*"
     + _GROUP, ""),
    (r"\\(?:begin|end)\{\w+\}(?:\[\w\])?(?:" + _GROUP + ")?", ""),
    (r"\\pm(?![a-z])", "±"),
    (r"\\downarrow", "↓"),
    (r"\\uparrow", "↑"),
    (r"\\Delta", "Δ"),
    (r"\\tau\s*", "τ"),
    (r"(?:\^|\\textsuperscript)(?:" + _GROUP + r"|\\?\w+|\*)(?![$}]*-[A-Za-z])", ""),
    (r"(?<=\d)([$}]*)(?:_|\\textsubscript)\{([^{}]*)\}", r"\1 (\2)"),
    (r"\\[,;: \\]|~", " "),
    (r"(?<=\d)[$}]*\s*(?:\\[A-Za-z]+\s*)*[${]+(?=\d)", " ; "),
    (r"\\[A-Za-z]+\*?(?:\[[-\d.]+\w\w\])?|\\!|(?<!\\)[${}^]", ""),
    (r"\\(.)", r"\1"),
]  # fmt: skip


@cache
def _parser(*, blocks: bool) -> Any:
    """A table that a tool printed is often pasted into a code block. Cells are rendered singly, if they need to be."""
    from markdown_it import MarkdownIt

    parser = MarkdownIt("commonmark")
    return parser.enable("table").disable(["code", "fence", "lheading", "reference", "inline"]) if blocks else parser


def is_rule(line: str) -> bool:
    """Whether this is the line of dashes under a table's header."""
    return bool(_RULE.fullmatch(line))


def has_html_table(text: str) -> bool:
    return bool(re.search(r"(?im)(^|>)\s{0,50}<table[\s>]", text))


def has_latex_table(text: str) -> bool:
    return bool(_TABULAR.search(text))


def _without_tags(text: str) -> str:
    def gap(tags: re.Match[str]) -> str:
        # Two numbers that only a tag kept apart must not become one.
        around = tags.string[tags.start() - 1 : tags.start()] + tags.string[tags.end() : tags.end() + 1]
        apart = "<br" in tags[0].lower() or ("<sub" in tags[0].lower() and around[1:].isalpha())
        return " ; " if around.isdigit() and len(around) == 2 else " " * apart

    return " ".join(html.unescape(_TAGS.sub(gap, _RAISED.sub("", text))).split())


def plain(text: str) -> str:
    """A cell's text without its links, emphasis, tags and raised footnote marks."""
    if not re.search(_MARKUP, text):
        return text
    return _without_tags(_parser(blocks=False).renderInline(text[:_LONGEST_MARKUP]))


@dataclass
class _Table:
    """Rows by their lines. A cell that spans rows is repeated in each; one that spans columns is followed by blanks."""

    format: str
    title: str | None = None
    rows: list[tuple[int, list[str]]] = field(default_factory=list)
    hanging: dict[tuple[int, int], str] = field(default_factory=dict)
    size: int = 0

    def catch_up(self) -> None:
        row = self.rows[-1][1]
        while (place := (len(self.rows), len(row))) in self.hanging:
            row.append(self.hanging.pop(place))

    def add(self, text: str, columns: int = 1, rows: int = 1) -> None:
        self.catch_up()
        row = self.rows[-1][1]
        self.size += columns * rows
        for cell in [text, *[""] * (columns - 1)] if self.size <= _MOST_CELLS else ():
            # One result that stands for several rows is not a result of each.
            repeated = "" if re.fullmatch(r"[-+\d.,% ±]+", cell) else cell
            self.hanging |= {(len(self.rows) + below, len(row)): repeated for below in range(1, rows)}
            row.append(cell)


class _HtmlTables(HTMLParser):
    def __init__(self) -> None:
        super().__init__()
        self.tables: list[_Table] = []
        self.headings: dict[int, str] = {}
        self._open: list[_Table] = []
        self._parts: list[str] = []
        self._spans: list[int] | None = None
        self._cells = 0

    def _end_cell(self) -> None:
        if self._spans and self._open and self._open[-1].rows and self._cells <= _MOST_CELLS:
            self._open[-1].add(plain(" ".join("".join(self._parts).split())), *self._spans)
            self._cells += self._spans[0] * self._spans[1]
        self._spans, self._parts = None, []

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        if tag not in ("table", "tr", "td", "th") and not re.fullmatch(r"h\d|caption", tag):
            self._parts.append(f"<{tag}>" if _TAGS.fullmatch(f"<{tag}>") else "")
            return
        self._end_cell()
        if tag == "table":
            self._open.append(_Table("HTML"))
            self.tables.append(self._open[-1])
        elif tag == "tr" and self._open:
            self._open[-1].rows.append((self.getpos()[0], []))
        elif tag in ("td", "th"):
            spans = (re.match(r"[1-9][0-9]{0,2}", dict(attrs).get(name) or "") for name in ("colspan", "rowspan"))
            self._spans = [int(span[0]) if span else 1 for span in spans]

    def handle_endtag(self, tag: str) -> None:
        if re.fullmatch(r"h\d", tag):
            self.headings[self.getpos()[0]] = plain("".join(self._parts).strip())
        elif tag in ("table", "tr", "td", "th"):
            self._end_cell()
            if self._open and self._open[-1].rows:
                self._open[-1].catch_up()
            del self._open[len(self._open) - (tag == "table") :]
        elif _TAGS.fullmatch(f"</{tag}>"):
            self._parts.append(f"</{tag}>")

    def handle_data(self, data: str) -> None:
        self._parts.append(data)


def _unbroken(lines: list[str]) -> list[int]:
    """The lines to parse, without the blank ones inside a table, where Markdown would end it."""
    filled = [at for at, line in enumerate(lines) if line.strip()]
    kept = filled[:1]
    for above, at in pairwise(filled):
        inside = "|" in lines[above] and "|" in lines[at] and not any(map(is_rule, lines[at + 1 : at + 2]))
        kept += [at] if inside else range(above + 1, at + 1)
    return kept


def _pipe_tables(lines: list[str], headings: dict[int, str]) -> Iterator[_Table]:
    kept = _unbroken(lines)
    rows: dict[int, list[str]] = {}
    for before, token in pairwise(_parser(blocks=True).parse("\n".join(lines[at] for at in kept))):
        at = kept[token.map[0]] if token.map else 0
        if before.type == "heading_open":
            headings[at + 1] = plain(token.content)
        elif before.type in ("th_open", "td_open") and "|" in lines[at]:
            rows.setdefault(at, []).append(plain(token.content))
        elif token.type == "table_close":
            # The parser pads and cuts rows to the header's width, which would hide a row whose cells have shifted.
            widths = {at: len(_BETWEEN_CELLS.findall(lines[at].strip("> \t"))) + 1 for at in rows}
            yield _Table("Markdown", None, [(at + 1, (rows[at] + ["…"] * n)[:n]) for at, n in widths.items()])
            rows = {}


def _latex_tables(text: str) -> Iterator[_Table]:
    # A table inside a cell only stacks its lines.
    text = re.sub(r"(?<!\\)%.*", "", text)
    stacked = r"\\begin\{tabular\}\[\w\]\{@\{\}\w@\{\}\}(.{0,300}?)\\end\{tabular\}|\\(?:makecell|shortstack|thead)"
    text = re.sub(
        rf"{stacked}(?:\[\w+\])?({_GROUP})", lambda cell: (cell[1] or cell[2] or "").replace("\\\\", " "), text
    )
    before, *bodies = _TABULAR.split(text)
    line = before.count("\n") + 1
    for body in bodies:
        table, row_line = _Table("LaTeX"), line
        content = body.partition("\\end{")[0]
        columns = re.match(rf"(?:\[\w\]|{_GROUP})*", content)
        row_line += columns[0].count("\n") if columns else 0
        for row in re.split(r"\\\\|\\tabularnewline", content[columns.end() if columns else 0 :]):
            table.rows.append((row_line + row.partition("&")[0].count("\n"), []))
            row_line += row.count("\n")
            for cell in re.split(r"(?<!\\)&", row):
                cell = cell[:_LONGEST_MARKUP]
                spans = {kind: int(size) for kind, size in _SPAN.findall(cell)}
                cell = _SPAN.sub("", cell)
                # A name that is only a macro is defined elsewhere, so the macro's own name has to do.
                macro = None if table.rows[-1][1] or "&" not in row else _MACRO.search(cell)
                for pattern, replacement in _LATEX if re.search(r"[\\${~^[]", cell) else ():
                    cell = re.sub(pattern, replacement, cell)
                # LaTeX leaves an empty cell wherever one from above reaches.
                above = table.hanging.pop((len(table.rows), len(table.rows[-1][1])), "")
                shown = " ".join(cell.split()) or above or (macro[1] if macro else "")
                table.add(shown, max(spans.get("column", 1), 1), max(spans.get("row", 1), 1))
        line += body.count("\n")
        yield table


def read_markup(text: str, name: str) -> list[CellGrid]:
    too_large = InputError(name, f"it is over the limit of {_MOST_CELLS:,} cells or {_MOST_TABLES:,} tables; use CSV")
    lines = re.split(r"\r\n?|\n", text)
    if sum(map(text.count, "|&<\n")) > 2 * _MOST_CELLS:
        raise too_large
    text, page = "\n".join(lines), _HtmlTables()
    if has_html_table(text):
        page.feed(text)
    tables = []
    for table in chain(page.tables, _pipe_tables(lines, page.headings), _latex_tables(text)):
        tables.append(table)
        if len(tables) > _MOST_TABLES or sum(each.size for each in tables) > _MOST_CELLS:
            raise too_large
    headings, grids = sorted(page.headings.items()), []
    for table in sorted((table for table in tables if table.rows), key=lambda table: table.rows[0][0]):
        rows = [(line, cells) for line, cells in table.rows if any(cells)] or table.rows
        top, width = table.rows[0][0], max(len(cells) for _, cells in rows)
        builder = GridBuilder(name)
        # A row of one cell is the title of a section.
        padded = [cells + [""] * (width - 1) if len(cells) == 1 else cells for _, cells in rows]
        builder.add_rows(padded, (line for line, _ in rows))
        above = bisect_left(headings, (top + 1, ""))
        title, lead = headings[above - 1][1] if above else None, "\n".join(lines[max(top - 4, 0) : top - 1])
        grids.append(CellGrid(table.format, *builder.finish(), habit="point", title=title, lead=lead))
    return grids
