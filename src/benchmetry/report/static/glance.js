// The pictures beside the findings.

const GLANCE_ROWS = 10;

async function glanceView() {
  const banks = await load("banks");
  const ranked = sortedBy(
    summary.overall_abilities.filter((row) => row.rank),
    (row) => row.rank,
  );
  const trials = where(summary.holdout, { protocol: "random" });
  return [
    summary.about[0].opens_with_overall ? overallGlance(ranked) : await benchmarkGlance(banks),
    trials.length > 0 && promiseChart(trials, 230),
  ];
}

function overallGlance(ranked) {
  const rows = ranked.slice(0, GLANCE_ROWS);
  const fields = [
    { title: "Model", kind: "subject", cell: MODEL_FIELD.cell },
    intervalField("Ability, 90% interval", ["ability", "lo", "hi"]),
    { title: "Ranks", kind: "number", cell: (row) => rankRange(row.rank_lo, row.rank_hi) },
  ];
  return h(
    "figure",
    h("figcaption", `The first ${rows.length} of ${counted(ranked.length, "ranked model")}`),
    dataTable(rows, fields),
  );
}

/** Without an overall ranking, the most measured benchmark stands in. */
async function benchmarkGlance(banks) {
  const benchmark = banks.pairs[0]?.benchmark ?? summary.benchmarks[0]?.benchmark;
  if (benchmark === undefined) return null;
  const framed = (caption, table) => h("figure", h("figcaption", `${benchmark}: ${caption}`), table);
  const pairs = where(banks.pairs, { benchmark });
  if (pairs.length > 0) {
    const own = pairs.filter((pair) => [pair.run_a, pair.run_b].includes(pairs[0].run_a));
    return [
      framed("scores, with 90% intervals", accuracyBoard(where(banks.runs, { benchmark, in_fit: true }), GLANCE_ROWS)),
      framed("the leader against the rest", dataTable(own, pairFields(), { pageSize: GLANCE_ROWS })),
    ];
  }
  const cells = where((await load("cells")).cells, { benchmark, tier: "measured" });
  return (
    cells.length > 0 &&
    framed("measured scores", scoreBoard(cells, one(summary.benchmarks, { benchmark }), { pageSize: GLANCE_ROWS }))
  );
}
