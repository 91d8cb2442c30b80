"""The pipe tables of a Markdown file, each under the heading that precedes it."""

import html
import re

from benchmetry.sources.tabular.grid import Grid, GridBuilder

_RULE = re.compile(r"(?=.*\|)(?=.*-)[-:|+ \t]+")
_HEADING = re.compile(r"#{1,6}\s+(.*)")
_COMMENT = re.compile(r"<!--.*?(?:-->|\Z)", re.DOTALL)
_BAR = re.compile(r"(?<!\\)\|")
_LINK = re.compile(r"!?\[([^\[\]]{0,300})\]\((?:[^()]|\([^()]*\)){0,2000}\)")
_TAG = re.compile(r"<sup>[^<]*</sup>|</?(?:a|b|i|u|em|strong|span|code|ins)(?:\s[^<>]*)?>", re.IGNORECASE)
_EMPHASIS = re.compile(r"(?<![\w*\\])(\*{1,3}|_{1,2}|`)(?=\S)(.{1,300}?)(?<=[^\s\\])\1(?!\w)")


def is_rule(line: str) -> bool:
    """Whether this is the line of dashes under a table's header."""
    return bool(_RULE.fullmatch(line))


def _plain(cell: str) -> str:
    cell = _TAG.sub("", _LINK.sub(r"\1", re.sub(r"<br\s*/?>", " ", cell)))
    return html.unescape(re.sub(r"\\([^\w\s])|\\(_)", r"\1\2", _EMPHASIS.sub(r"\2", cell)))


def _cells(line: str) -> list[str]:
    cells = _BAR.split(line.strip())
    return [_plain(cell) for cell in cells[not cells[0] : len(cells) - (not cells[-1])]]


def read_markdown(text: str, name: str) -> list[Grid]:
    text = text.replace("\r\n", "\n").replace("\r", "\n")
    lines = _COMMENT.sub(lambda match: "\n" * match[0].count("\n"), text).split("\n")
    grids, heading, at = [], None, 1
    while at < len(lines):
        if match := _HEADING.fullmatch(lines[at - 1]):
            heading = _plain(match[1]).strip("# ")
        if not (is_rule(lines[at]) and "|" in lines[at - 1]):
            at += 1
            continue
        numbers, at = [at - 1], at + 1
        # A blank line ends the table, unless more rows follow it without a header of their own.
        while at < len(lines) and ("|" in lines[at] or not lines[at].strip()):
            if at + 1 < len(lines) and is_rule(lines[at + 1]) and lines[at].strip() and not lines[at - 1].strip():
                break
            numbers += [at] if lines[at].strip() else []
            at += 1
        builder = GridBuilder(name)
        builder.add_rows([_cells(lines[number]) for number in numbers], (number + 1 for number in numbers))
        grids.append(Grid("Markdown", *builder.finish(), habit="point", title=heading))
        at += 1
    return grids
