"""The names of models and benchmarks, without the links and footnote marks around them. All else is the user's text."""

import re

import polars as pl

from benchmetry.sources.tabular.grid import Cells

TEXT = pl.col("text")
_MEDALS = r"[\p{Emoji_Presentation}\ufe0f\s]*"
_MARKS = r"(?:\s*(?:[*\u2217†‡§¶¹²³⁴-⁹]|\^\w{1,2}\^|\[\^\w{1,20}\]|\[[0-9, ]{1,8}\]|<sup>[^<>]{1,3}</sup>))"
_LINK = r"(?:<a\s[^<>]*\bhref\s*=[^<>]*>\s*([^<>]*[^<>\s])\s*</a>|\[([^\]]+)\](?:\((?:[^()]|\([^()]*\))+\)|\[\w*\]))"
# More links may follow the name's own, such as to a paper or to the details of a run.
_LINKED = rf"(?i)^{_MEDALS}{_LINK}({_MARKS}*)(?:\s+\(?(?:<a\b[^<>]*>[^<>]*</a>|\[[^\]]+\]\([^()]+\))\)?)*{_MEDALS}$"
_FORMULA = r"""(?i)^=HYPERLINK\(".*"[,;] ?"(.+)"\)$"""
_FOOTNOTED = rf"^([^*]{{3,}}?){_MARKS}+$"
# Rendering a document's cell leaves the words of such links behind.
_SIDE_LINK = (
    r"(?i)(\S)(?: ?[(\[](?:paper|code|link|source|blog|report|hf|github|details|weights|api|https?://[^ )\]]+)[)\]])+$"
)


def _shortened(names: Cells, shorter: pl.Expr) -> Cells:
    """A name stays as written where that is all that tells it from another."""
    key = shorter.str.to_lowercase()
    free = key.is_unique() & ~key.is_in(TEXT.str.to_lowercase().implode())
    return names.with_texts(names.texts.to_frame("text").select(pl.when(free).then(shorter).otherwise(TEXT))["text"])


def bare_names(names: Cells, *, in_document: bool) -> Cells:
    """In a document, such as a README, a name loses its medals and the links beside it too."""
    if not re.search(r"[^ a-zA-Z0-9_.,:/@+-]", "".join(names.texts)):
        return names
    names = _shortened(names.compact(), TEXT.str.replace(_LINKED, "${1}${2}${3}").str.replace(_FORMULA, "${1}"))
    if in_document:
        names = _shortened(
            names, TEXT.str.replace(_SIDE_LINK, "${1}").str.replace(f"^{_MEDALS}(.+?){_MEDALS}$", "${1}")
        )
    return _shortened(names, TEXT.str.replace(_FOOTNOTED, "${1}"))
