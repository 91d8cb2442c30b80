// How far the same model's score moves with the way that it is run.

const POOL_NAMES = {
  agentic: "Both with tools",
  "tool-free": "Neither with tools",
  "tools against none": "Tools against none",
  unknown: "Tools unknown",
};

function harnessesView() {
  const title = heading(
    "Harness disagreement",
    "The same models on the same benchmark, run in two ways. Only measured scores count.",
  );
  const pairs = sortedBy(
    summary.harness_disagreement,
    (pair) => (inPercent(pair) ? Math.abs(pair.mean_delta) : null),
    true,
  );
  if (pairs.length === 0)
    return [title, absent("No model was measured under two named harnesses on one benchmark.", ["compare_harnesses"])];
  const groups = [
    ["Pairs with enough shared models", where(pairs, { small_overlap: false })],
    ["Pairs with too few to rely on", where(pairs, { small_overlap: true })],
  ];
  const options = groups.flatMap(([name, rows], i) =>
    rows.length > 0 ? [[i, `${name} (${whole(rows.length)})`]] : [],
  );
  return [
    title,
    summary.harness_pools.length > 0 && poolTable(),
    section(
      "Pair by pair",
      "The gap is the first harness minus the second. Choose a pair to see each model.",
      switcher("Show", options, (i) => harnessTable(groups[i][1])),
    ),
  ];
}

function poolTable() {
  const size = ["mean_abs_delta", "mean_abs_delta_lo", "mean_abs_delta_hi"];
  return dataTable(summary.harness_pools, [
    { title: "Kind of pair", cell: (row) => POOL_NAMES[row.pool] },
    rangedField("Mean move", size, fixed),
    intervalField("Points, 90% interval", size, { zero: true }),
    { title: "Pairs", key: "n_pairs", format: whole },
    {
      title: "Order flips",
      key: "flip_share",
      format: percent,
      minor: true,
      hint: "The share of pairs of models that change order",
    },
    {
      title: "Due to noise",
      key: "noise_share",
      format: percent,
      minor: true,
      hint: "The share of the move that sampling noise alone would give",
    },
  ]);
}

function harnessTable(pairs) {
  const gap = ["mean_delta", "mean_delta_lo", "mean_delta_hi"];
  const name = (pair) => [
    action(`${pair.harness_a} − ${pair.harness_b}`, () => openHarnessPair(pair)),
    h(
      "small",
      pair.benchmark,
      pair.small_overlap && " · too few models to rely on",
      one(summary.notices, { subject: pair.benchmark, stage: "build_catalogue" }) && " · has notices",
    ),
  ];
  const fields = [
    { title: "Harnesses", key: "benchmark", kind: "subject", cell: name },
    { title: "Models", key: "n_models", format: whole, minor: true },
    rangedField("Gap", gap, signed),
    intervalField("Points, 90% interval", gap, { zero: true, applies: inPercent }),
    { title: "Rank agreement", key: "kendall_tau", format: twoPlaces, minor: true, hint: "Kendall's tau" },
    {
      title: "Adjusted p",
      key: "sign_q",
      format: probability,
      ascending: true,
      minor: true,
      hint: "Sign test, adjusted for the number of pairs",
    },
  ];
  return dataTable(pairs, fields, { search: ["benchmark", "harness_a", "harness_b"] });
}

function openHarnessPair(pair) {
  const { benchmark, harness_a, harness_b } = pair;
  const rows = sortedBy(
    where(summary.harness_deltas, { benchmark, harness_a, harness_b }),
    (row) => Math.abs(row.delta),
    true,
  );
  const ends = extent(rows.flatMap((row) => [row.score_a, row.score_b]));
  const traces = [
    line(ends, ends, "No difference", "soft", "dash"),
    dots(
      rows,
      "score_b",
      "score_a",
      "Models",
      { color: "accent" },
      hover(rows, (row) => [row.model, signed(row.delta)]),
    ),
  ];
  const fields = [
    MODEL_FIELD,
    { title: "First", key: "score_a", format: scoreText },
    { title: "Second", key: "score_b", format: scoreText },
    { title: "Gap", key: "delta", format: signed },
    { title: "Noise (s.e.)", key: "noise_se", format: fixed, minor: true },
  ];
  openDetail(
    [benchmarkLink(benchmark), `: ${harness_a} against ${harness_b}`],
    figures([
      ["Mean gap", [signed(pair.mean_delta), h("small", between(pair.mean_delta_lo, pair.mean_delta_hi, signed))]],
      ["Higher under the first", `${pair.n_a_higher} of ${pair.n_models}`],
      ["Pairs that change order", `${whole(pair.rank_flips)} of ${whole(pair.model_pairs)}`],
      ["Item sets", pair.item_set],
    ]),
    pair.small_overlap && h("p.caution", "Too few models were measured under both to rely on this."),
    chart("Each model under both", traces, { xaxis: axis(harness_b), yaxis: axis(harness_a) }),
    dataTable(rows, fields, { pageSize: 10 }),
    where(summary.notices, { subject: benchmark }).map((notice) => note(notice.message)),
  );
}
