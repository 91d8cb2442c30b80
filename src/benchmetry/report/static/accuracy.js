// What the estimates promise, against what they did on hidden scores and on scores that arrived later.

const PROMISED_SHARE = 0.9;
const PROTOCOLS = [
  ["random", "A random 15% of the scores"],
  ["keep_5", "All but 5 scores of some models"],
  ["keep_2", "All but 2 scores of some models"],
  ["keep_1", "All but 1 score of some models"],
  ["newest", "All but 3 scores of the newest models"],
];
const METHODS = [
  ["default", "Default blend", "accent", ""],
  ["strict", "Strict mode", "accent", "/"],
  ["rank2", "Rank-2 completion", "soft", ""],
  ["column_mean", "Benchmark mean", "soft", "x"],
];
const TIER_NAMES = { high: "High", medium: "Medium", low: "Low", all: "All", published_mix: "As published" };
const byTier = (rows) => sortedBy(rows, (row) => Object.keys(TIER_NAMES).indexOf(row.tier));

function accuracyView() {
  const protocols = PROTOCOLS.filter(([protocol]) => one(summary.holdout, { protocol }));
  const lead =
    "Measured scores were hidden from the fit and its tuning, estimated, and then compared with the truth. Errors are in points.";
  return [
    heading("How good are the estimates?", lead),
    protocols.length > 0
      ? switcher("Hidden", protocols, (protocol) => trialResults(where(summary.holdout, { protocol })))
      : absent("No scores were held out.", ["hold_out_scores", "complete_scores"]),
    trackRecord(),
    summary.suspect_scores.length > 0 && suspectScores(),
  ];
}

function trialResults(trials) {
  const names = new Map(METHODS);
  const rows = byTier(sortedBy(trials, (row) => [...names.keys()].indexOf(row.method)));
  const fields = [
    { title: "Tier", cell: (row) => (row.method === "default" ? h("b", TIER_NAMES[row.tier]) : "") },
    { title: "Method", cell: (row) => h(row.method === summary.about[0].method ? "b" : "span", names.get(row.method)) },
    ...[
      ["Hidden", "n_cells", whole, true],
      ["Filled", "share_filled", percent, false],
      ["Median error", "median_error", fixed, false],
      ["Mean error", "mae", fixed, true],
      ["Within 5", "within_5", percent, true],
      ["Within 10", "within_10", percent, true],
      ["Interval held", "coverage", percent, true],
    ].map(([title, key, format, minor]) => ({ title, format, minor, cell: (row) => format(row[key]) })),
  ];
  return [
    columns(promiseChart(trials, 320), errorChart(trials)),
    dataTable(rows, fields),
    note(
      "The method in bold made this version's estimates. “As published” weights the tiers by their shares among this version's estimates. Strict mode uses one curve or mapping within a capability and leaves the rest empty, so its errors cover only the cells that it filled.",
    ),
  ];
}

function promiseChart(trials, height) {
  const promises = [
    ...summary.promises.map(({ tier, points }) => [tier, `within_${points}`, `${TIER_NAMES[tier]}: within ${points}`]),
    ...TIERS.map((tier) => [tier, "coverage", `${TIER_NAMES[tier]}: in interval`]),
  ];
  const rows = promises.flatMap(([tier, key, label]) => {
    const trial = one(trials, { method: summary.about[0].method, tier });
    if (trial?.[key] == null) return [];
    const count = Math.round(trial.n_cells * trial.share_filled);
    return { label, share: trial[key], count, ...wilson(trial[key], count) };
  });
  if (rows.length === 0) return null;
  const more = {
    error_x: errorBars(rows, "share", "lo", "hi", "accent"),
    ...hover(rows, (row) => [`${percent(row.share)} of ${counted(row.count, "hidden score")}`]),
  };
  const layout = {
    xaxis: axis("Share of hidden scores, with 90% interval", {
      tickformat: ".0%",
      range: [Math.min(0.6, ...pluck(rows, "lo")) - 0.02, 1.005],
    }),
    yaxis: { autorange: "reversed", ticksuffix: "  " },
    shapes: [
      {
        type: "line",
        x0: PROMISED_SHARE,
        x1: PROMISED_SHARE,
        yref: "paper",
        y0: 0,
        y1: 1,
        line: { color: colour("warm"), dash: "dash", width: 1.5 },
      },
    ],
    annotations: [
      {
        x: PROMISED_SHARE,
        yref: "paper",
        y: 1,
        yanchor: "bottom",
        text: "promised",
        showarrow: false,
        font: { color: colour("warm") },
      },
    ],
    margin: { l: 10, r: 18, t: 22, b: 10 },
  };
  return chart(
    "Promised against realised, by tier",
    [dots(rows, "share", "label", "Realised", { color: "accent", size: 9 }, more)],
    layout,
    height,
  );
}

function errorChart(trials) {
  const traces = METHODS.map(([method, name, tint, shape]) => {
    const rows = byTier(
      where(trials, { method }).filter((row) => TIERS.includes(row.tier) && row.median_error !== null),
    );
    return {
      type: "bar",
      name,
      x: rows.map((row) => TIER_NAMES[row.tier]),
      y: pluck(rows, "median_error"),
      marker: { color: colour(tint), pattern: { shape, size: 6 } },
      ...hover(rows, (row) => [
        name,
        `${fixed(row.median_error)} points; filled ${percent(row.share_filled)} of ${whole(row.n_cells)}`,
      ]),
    };
  });
  return chart(
    "Median error, beside the baselines",
    traces,
    { xaxis: axis("Tier"), yaxis: axis("Points"), bargap: 0.3 },
    320,
  );
}

function trackRecord() {
  const title = "Live accuracy";
  const past = summary.track_record;
  if (past.length === 0)
    return section(
      title,
      null,
      absent("No estimate from an earlier version has been measured since. This fills in as new scores arrive."),
    );
  const totals = [
    { title: "Tier", cell: (row) => TIER_NAMES[row.tier] },
    { title: "Scores", key: "n_cells", format: whole },
    { title: "Median error", key: "median_error", format: fixed },
    { title: "Within 5", key: "within_5", format: percent },
    { title: "Within 10", key: "within_10", format: percent },
    { title: "Interval held", key: "coverage", format: percent },
  ];
  const each = [
    MODEL_FIELD,
    BENCHMARK_FIELD,
    rangedField("Estimate", ["estimate", "lo", "hi"], (value) => scoreText(value)),
    { title: "Measured", key: "measured", format: scoreText },
    { title: "Interval", key: "inside", cell: (row) => (row.inside ? "held" : badge("missed", "caution")) },
    { title: "Measured by", key: "measured_as_of", minor: true },
  ];
  return section(
    title,
    "Estimates from earlier versions, against the measurements that arrived later. The totals cover percent scores.",
    summary.live_accuracy.length > 0 && dataTable(byTier(summary.live_accuracy), totals),
    h("h3", `The latest ${counted(past.length, "case")}`),
    dataTable(past, each, { search: ["model", "benchmark"], pageSize: 10 }),
  );
}

function suspectScores() {
  const fields = [
    MODEL_FIELD,
    BENCHMARK_FIELD,
    { title: "Reported", key: "score", format: scoreText },
    { title: "Expected", key: "expected", format: scoreText },
  ];
  const lead = "Measured scores that the model's other scores contradict. Check them against their source.";
  return section(
    "Suspect scores",
    lead,
    dataTable(summary.suspect_scores, fields, { search: ["model", "benchmark"], pageSize: 10 }),
  );
}
