// The score matrix, and one model's row of it.

const TIERS = ["high", "medium", "low"];
const SHOWN_TIERS = [
  ["low", "Every estimate"],
  ["medium", "High and medium tiers"],
  ["high", "High tier"],
  ["measured", "Measured only"],
];
const isEstimate = (cell) => cell.tier !== "measured";
const inPercent = (row) => row.unit === "percent";
const isShown = (cell, lowest) => TIERS.indexOf(cell.tier) <= TIERS.indexOf(lowest);
const SCORE_FIELD = { title: "Score", key: "score", format: fixed, kind: "score", cell: (cell) => cellButton(cell) };

/** An estimate is italic, starts with ~ and carries its interval: none of that needs colour. */
function cellFace(cell) {
  if (!isEstimate(cell)) return [scoreText(cell.score, cell.unit)];
  const end = (value) => (cell.hi - cell.lo >= 2 ? fixed(value, 0) : scoreText(value, cell.unit));
  return [
    `~${scoreText(cell.score, cell.unit)}`,
    h("small", `${end(cell.lo)}${cell.lo < 0 ? " to " : "–"}${end(cell.hi)}`),
  ];
}

function cellButton(cell) {
  const title = isEstimate(cell) ? `Estimate, ${cell.tier} tier` : "Measured";
  return h(
    `button.cell.${cell.tier}`,
    { type: "button", title, onclick: () => openCell(cell.model, cell.benchmark) },
    cellFace(cell),
  );
}

function cellLegend() {
  const sample = (tier, text) => h("span", h(`span.cell.${tier}`, tier === "measured" ? "Bold" : "~Italic"), text);
  const promised = summary.promises.map(({ tier, points }) =>
    sample(tier, `${tier} tier: within ${points} points, 9 times in 10`),
  );
  return h("div.legend", sample("measured", "measured"), promised, sample("low", "low tier: trust only the interval"));
}

function leftOutNote(leftOut) {
  const total = leftOut.reduce((sum, row) => sum + row.n_estimated, 0);
  return (
    total > 0 &&
    note(
      `To keep this file small, it leaves out ${counted(total, "estimate")} for the ${counted(leftOut.length, "least measured model")}. The table completed_scores has them all.`,
    )
  );
}

async function matrixView() {
  const { cells, left_out: leftOut } = await load("cells");
  if (cells.length === 0)
    return [heading("Score matrix"), absent("There are no scores.", ["score_matrix", "complete_scores"])];
  const grid = new Map(distinct(cells, "model").map((model) => [model, new Map()]));
  for (const cell of cells) grid.get(cell.model).set(cell.benchmark, cell);
  const ranks = new Map(summary.overall_abilities.map((row) => [row.model, row.rank]));
  const models = sortedBy(
    sortedBy([...grid.keys()], (model) => model),
    (model) => ranks.get(model),
  );
  const benchmarks = summary.benchmarks.filter((row) => row.n_measured > 0);
  const state = {
    model: () => true,
    benchmark: () => true,
    lowest: "low",
    sort: null,
    descending: false,
    rows: 30,
    columns: 24,
  };
  const [head, body, foot] = [h("tr"), h("tbody"), h("div.table-foot")];
  const update = (change) => draw(Object.assign(state, change));
  const visible = (model, benchmark) =>
    [grid.get(model).get(benchmark)].find((cell) => cell && isShown(cell, state.lowest));

  function header(column, title, bestIsHigh) {
    const active = state.sort === column;
    const button = sortButton(title, () =>
      update({ sort: column, descending: active ? !state.descending : bestIsHigh }),
    );
    return h("th", { scope: "col", title: column.title, "aria-sort": sortState(active, state) }, button);
  }

  function entry(model, { benchmark }) {
    const cell = visible(model, benchmark);
    const blank = () =>
      h("button.cell.empty", { type: "button", title: "Not measured", onclick: () => openCell(model, benchmark) }, "·");
    return h("td", cell ? cellButton(cell) : blank());
  }

  function draw() {
    const across = benchmarks.filter((row) =>
      state.benchmark(`${row.benchmark} ${row.title ?? ""} ${row.capability ?? ""}`),
    );
    const sortValue = (model) => (state.sort === "model" ? model : visible(model, state.sort.benchmark)?.score);
    const matching = models.filter(state.model);
    const down = state.sort ? sortedBy(matching, sortValue, state.descending) : matching;
    const shown = across.slice(0, state.columns);
    const label = (row) => [
      row.benchmark.replaceAll("_", "_\u200b"),
      row.higher_is_better === false && h("small", "lower is better"),
    ];
    keepingFocus(head, () =>
      fill(
        head,
        header("model", "Model", false),
        shown.map((row) => header(row, label(row), row.higher_is_better !== false)),
      ),
    );
    fill(
      body,
      down.slice(0, state.rows).map((model) =>
        h(
          "tr",
          h("th", { scope: "row" }, modelLink(model)),
          shown.map((row) => entry(model, row)),
        ),
      ),
    );
    fill(
      foot,
      pager(down.length, state.rows, "model", (rows) => update({ rows })),
      pager(across.length, state.columns, "benchmark", (count) => update({ columns: count })),
    );
  }

  draw();
  const estimated = cells.some(isEstimate);
  return [
    heading(
      "Score matrix",
      `Choose a cell to see where it came from, or a heading to sort.${estimated ? " Under each estimate is its 90% interval." : ""}`,
    ),
    h(
      "div.controls",
      searchBox("Search models", (model) => update({ model })),
      searchBox("Search benchmarks", (benchmark) => update({ benchmark })),
      estimated && menu("Show", SHOWN_TIERS, (lowest) => update({ lowest })),
    ),
    estimated && cellLegend(),
    h("div.scroll.matrix", h("table", h("thead", head), body)),
    foot,
    leftOutNote(leftOut),
    !estimated && absent("No score is estimated.", ["complete_scores"]),
  ];
}

async function modelView(model) {
  const about = one(summary.models, { model });
  if (!about) return [heading("Unknown model"), absent("This version has no model of that name.")];
  const { cells, left_out: leftOut } = await load("cells");
  const capabilities = new Map(summary.benchmarks.map((row) => [row.benchmark, row.capability]));
  const own = where(cells, { model }).map((cell) => ({ ...cell, capability: capabilities.get(cell.benchmark) }));
  const rows = sortedBy(own, (cell) => TIERS.indexOf(cell.tier));
  const fields = [
    BENCHMARK_FIELD,
    { title: "Capability", key: "capability", minor: true },
    SCORE_FIELD,
    intervalField("Percent", ["score", "lo", "hi"], { hollow: isEstimate, range: [0, 100], applies: inPercent }),
    { title: "Tier", key: "tier", minor: true },
  ];
  const overall = one(summary.overall_abilities, { model });
  const standing = overall && [
    ["Overall rank", [whole(overall.rank), h("small", `90% range ${rankRange(overall.rank_lo, overall.rank_hi)}`)]],
    ["Ability", [twoPlaces(overall.ability), h("small", between(overall.lo, overall.hi, twoPlaces))]],
    ["Measured scores", whole(overall.n_measured)],
  ];
  return [
    heading(
      model,
      [about.developer, about.released && `released ${about.released}`, overall?.caution].filter(Boolean).join(" · "),
    ),
    standing && figures(standing),
    rows.some(isEstimate) && cellLegend(),
    rows.length > 0
      ? dataTable(rows, fields, { search: ["benchmark", "capability"], pageSize: 40 })
      : absent("It has no score in the matrix."),
    leftOutNote(where(leftOut, { model })),
  ];
}
