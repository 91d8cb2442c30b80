"""Drive a report in a browser, and simulate the data for one."""

from urllib.parse import quote

import numpy as np
import polars as pl

SCRIPT = "<script>"
MODELS = [SCRIPT, "</script><script>alert(1)</script>", "<img src=x onerror=alert(1)>", "__proto__", "{{ 7 * 7 }}"]
BENCHMARKS = ["<b>bold</b>", "a/b#c%d", "constructor", "plain"]
BANK, ARENA, HARNESSES, ITEM = "<i>bank</i>", "<u>arena</u>", ("<b>agent</b>", "<i>no tools</i>"), "<b>item</b>"
VIEWS = ("findings", "leaderboards", "matrix", "accuracy", "harnesses", "benchmarks", "changes", "sources")
_MISDRAWN = """
    [...document.querySelectorAll(".chart")].filter(({ data: [trace], layout: { yaxis } }) => {
        const values = trace.y?.filter(Number.isFinite) ?? [];
        return values.filter((y) => y < yaxis.range[0] || y > yaxis.range[1]).length > values.length / 4;
    }).map((chart) => chart.ariaLabel)
"""


class Report:
    """An open page. `troubles` collects errors, alerts and every request for anything but the file itself."""

    def __init__(self, page, path):
        self.page, self.path, self.troubles = page, path, []
        page.set_default_timeout(60_000)
        page.on("console", lambda message: self.troubles.append(message.text))
        page.on("pageerror", lambda error: self.troubles.append(str(error)))
        page.on("dialog", lambda dialog: (self.troubles.append("an alert"), dialog.dismiss()))
        page.route("**/*", self._allow_only_the_file)
        page.goto(path.as_uri())

    def _allow_only_the_file(self, route):
        if route.request.url == self.path.as_uri():
            route.continue_()
        else:
            self.troubles.append(f"a request for {route.request.url}")
            route.abort()

    def show(self, view, name=None):
        """Go to a view and return its text."""
        address = f"#{view}" + (f"/{quote(name, safe='')}" if name else "")
        self.page.evaluate("address => { location.hash = address }", address)
        self.page.wait_for_selector(f'body[data-shown="{address}"]')
        return self.text("main")

    def open(self, locator):
        """Click something that opens the detail sheet, and return the sheet's text."""
        self.page.keyboard.press("Escape")
        locator.first.click()
        self.page.wait_for_selector("dialog[open]")
        return self.text("dialog")

    def text(self, selector):
        self.page.wait_for_selector(f"{selector} .chart:not(:has(svg))", state="detached", strict=False)
        return self.page.inner_text(selector)

    def texts(self, selector):
        return self.page.locator(selector).all_text_contents()

    def misdrawn(self):
        """The plots whose axes miss much of their data."""
        return self.page.evaluate(_MISDRAWN)

    def overflow(self):
        return self.page.evaluate("document.documentElement.scrollWidth - innerWidth")


def awkward_files(rng):
    """The files of two dates. `SCRIPT` is the ablest model, and lacks its first benchmark until the second date."""
    models = [*MODELS, *(f"m{i}" for i in range(25))]
    ability = dict(zip(models, [3, *np.linspace(1.6, -2, len(models) - 1)], strict=True))
    known, later = [], []
    for i, model in enumerate(models):
        for j, benchmark in enumerate(BENCHMARKS):
            score = 50 + 12 * ability[model] - 4 * j + rng.normal()
            row = {"model": model, "benchmark": benchmark, "harness": HARNESSES[1], "score": round(score, 1)}
            (later if i % 5 == j else known).append(row)
            if j == 3 and i % 5 != j:
                known.append(row | {"harness": HARNESSES[0], "score": round(score + 8 + rng.normal(), 1)})
    items = {ITEM: (-3, 0), **{f"q{i}": (2, rng.normal()) for i in range(40)}}
    responses = [
        {"model": model, "benchmark": BANK, "item": item, "correct": int(rng.logistic() < slope * (ability[model] - b))}
        for model in models
        for item, (slope, b) in items.items()
    ]
    pairs = (rng.choice(models[:6], 2, replace=False).tolist() for _ in range(300))
    votes = [
        {"benchmark": ARENA, "model_a": a, "model_b": b, "winner": "ab"[int(rng.logistic() > ability[a] - ability[b])]}
        for a, b in pairs
    ]
    dates = {"<s>scores.csv": known}, {"later.csv": later[:8], "responses.csv": responses, "votes.csv": votes}
    return [{name: pl.DataFrame(rows).write_csv() for name, rows in files.items()} for files in dates]


def fine_tunes(rng):
    """Six models on one benchmark. The first two are close, and far ahead of the rest."""
    difficulty = rng.normal(size=150)
    rows = [
        f"tune-{i},private,q{item},{int(solved)}\n"
        for i, ability in enumerate([1.7, 1.5, 0, -0.2, -0.4, -1])
        for item, solved in enumerate(rng.logistic(size=difficulty.size) < ability - difficulty)
    ]
    return "model,benchmark,item,correct\n" + "".join(rows)
