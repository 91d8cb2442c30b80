// Where one cell came from: a measured score's observations, or an estimate's parts and their curves.

const PART_NAMES = { latent: "Latent model: all its scores, and similar models", multivariate: "Joint mapping from" };

async function openCell(model, benchmark) {
  const [matrix, provenance] = await Promise.all([load("cells"), load("provenance")]);
  const key = { model, benchmark };
  const cell = one(matrix.cells, key);
  const title = [modelLink(model), " on ", benchmarkLink(benchmark)];
  if (!cell) {
    const reason = one(matrix.empty_cells, key)?.reason;
    const leftOut = leftOutNote(where(matrix.left_out, { model }));
    openDetail(
      title,
      leftOut || h("p", reason ? `There is no estimate, because ${reason}.` : "It is neither measured nor estimated."),
    );
  } else if (isEstimate(cell)) {
    openDetail(title, estimateDetail(cell, matrix.cells, provenance));
  } else {
    openDetail(title, measuredDetail(cell, provenance));
  }
}

function measuredDetail({ model, benchmark, score, unit }, provenance) {
  const key = { model, benchmark };
  const choice = one(provenance.choices, key);
  const suspect = one(summary.suspect_scores, key);
  const fields = [
    {
      title: "Score",
      key: "score",
      format: fixed,
      cell: (row) => [
        scoreText(row.score, unit),
        row.stderr !== null && h("small", `s.e. ${scoreText(row.stderr, unit)}`),
      ],
    },
    { title: "Harness", key: "harness" },
    { title: "Status", key: "status", cell: (row) => [row.status, row.note && h("small", row.note)] },
    { title: "Date", key: "measured_on", minor: true },
    {
      title: "Source",
      key: "source",
      kind: "subject",
      cell: (row) => [
        row.source,
        h(
          "small",
          [row.file !== row.source && row.file, row.row !== null && `row ${row.row}`].filter(Boolean).join(", "),
        ),
      ],
    },
  ];
  return [
    figures([["Measured", scoreText(score, unit)]]),
    h("p", `Chosen from ${counted(choice.n_observations, "counted observation")} by the policy “${choice.policy}”.`),
    suspect &&
      h(
        "p.caution",
        `Suspect: the model's other scores ${suspect.expected === null ? "disagree with it" : `point to about ${scoreText(suspect.expected, unit)}`}. It bends no curve.`,
      ),
    dataTable(where(provenance.observations, key), fields),
  ];
}

function estimateDetail(cell, cells, provenance) {
  const { model, benchmark, unit, tier } = cell;
  const measured = where(cells, { model, tier: "measured" });
  const write = (value) => scoreText(value, unit);
  const parts = sortedBy(where(provenance.parts, { model, benchmark }), (part) => part.weight, true);
  const sources = pluck(parts, "source_benchmark");
  const mapping = where(provenance.mappings, { target_benchmark: benchmark }).find(
    (row) => sources.includes(row.source_a) && sources.includes(row.source_b),
  );
  const rows = parts.map((part) => {
    const pair = { source_benchmark: part.source_benchmark, target_benchmark: benchmark };
    const fit = part.part === "curve" ? one(provenance.curves, pair) : part.part === "multivariate" ? mapping : null;
    return { ...fit, ...part, pair, own: one(measured, { benchmark: part.source_benchmark }) };
  });
  const fields = [
    {
      title: "Source",
      kind: "subject",
      cell: (row) => [PART_NAMES[row.part], " ", row.source_benchmark !== null && benchmarkLink(row.source_benchmark)],
    },
    { title: "Its score", kind: "number", cell: (row) => scoreText(row.own?.score, row.own?.unit) },
    { title: "Predicts", key: "prediction", format: write },
    { title: "Weight", key: "weight", format: percent },
    { title: "Models", key: "n_models", format: whole, minor: true },
    { title: "Error", key: "loo_rmse", format: write, minor: true, hint: "Leave-one-out root mean squared error" },
  ];
  const promise = one(summary.promises, { tier });
  const pointSize =
    unit === "percent" ? "" : " On this scale a point is a twentieth of the scores' standard deviation.";
  const plot = (row) =>
    row.y ? curveChart(cell, row, where(provenance.points, row.pair)) : mappingChart(cell, row, sources, cells);
  const curves = rows.filter((row) => row.own).map(plot);
  return [
    figures([
      ["Estimated, not measured", h("i", `~${write(cell.score)}`)],
      ["90% interval", between(cell.lo, cell.hi, write)],
      ["Tier", tier],
    ]),
    h(
      "p",
      promise
        ? `This tier promises to be within ${promise.points} points nine times in ten.${pointSize}`
        : "This tier promises only the interval.",
      ` The model has ${counted(measured.length, "measured score")}, and the estimate is the weighted mean of these parts.`,
    ),
    cell.extrapolated && h("p.caution", "It reaches beyond the scores that it was fitted on."),
    cell.same_capability === false && h("p.caution", "The model has no measured score on this benchmark's capability."),
    dataTable(rows, fields),
    curves.length > 0 ? columns(curves) : note("No curve leads here from this model's scores."),
  ];
}

function trainingCloud(points, name, marker) {
  return dots(
    points,
    "source",
    "target",
    name,
    marker,
    hover(points, (row) => [row.model, `${scoreText(row.source)} → ${scoreText(row.target)}`]),
  );
}

function ownMark(cell, x, y) {
  const rows = [{ x, y }];
  return dots(
    rows,
    "x",
    "y",
    "This model",
    { color: "warm", symbol: "diamond", size: 12 },
    hover(rows, () => [cell.model, `predicts ${scoreText(y, cell.unit)}`]),
  );
}

/** A mapping has two inputs and so no curve. This is one input's view of the models that were measured on all three. */
function mappingChart(cell, part, sources, cells) {
  const scoresOn = (benchmark) =>
    new Map(where(cells, { benchmark, tier: "measured" }).map((row) => [row.model, row.score]));
  const inputs = new Map(sources.map((source) => [source, scoresOn(source)]));
  const points = [...scoresOn(cell.benchmark)]
    .filter(([model]) => [...inputs.values()].every((scores) => scores.has(model)))
    .map(([model, target]) => ({ model, target, source: inputs.get(part.source_benchmark).get(model) }));
  const traces = [
    trainingCloud(points, "Measured on all three", { color: "soft", size: 6 }),
    ownMark(cell, part.own.score, cell.score),
  ];
  return chart(
    `One input: ${part.source_benchmark}`,
    traces,
    { xaxis: axis(part.source_benchmark), yaxis: axis(cell.benchmark) },
    260,
  );
}

function curveChart(cell, curve, points) {
  const x = curve.y.map((_, i) => curve.x_from + (i * (curve.x_to - curve.x_from)) / (curve.y.length - 1));
  const used = where(points, { used: true });
  const name =
    used.length < curve.n_models ? `${whole(used.length)} of ${whole(curve.n_models)} models` : "Training models";
  const traces = [
    trainingCloud(used, name, { color: "soft", size: 6 }),
    trainingCloud(where(points, { used: false }), "Left out", { color: "muted", symbol: "x-thin-open" }),
    line(x, curve.y, "Curve", "accent", "solid", { showlegend: false }),
    ownMark(cell, curve.own.score, curve.prediction),
  ];
  const beyond = curve.own.score < curve.source_min || curve.own.score > curve.source_max;
  const title = `From ${curve.source_benchmark}: ${curve.family.replaceAll("_", " ")}, R² ${twoPlaces(curve.r2)}${beyond ? ", extrapolated" : ""}`;
  return chart(title, traces, { xaxis: axis(curve.source_benchmark), yaxis: axis(cell.benchmark) }, 260);
}
