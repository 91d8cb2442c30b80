// Rankings, each with its intervals and rank ranges.

const RANK_FIELDS = [
  { title: "Rank", key: "rank", format: whole, ascending: true },
  {
    title: "Range",
    key: "rank_lo",
    format: whole,
    ascending: true,
    hint: "The 90% range of the rank",
    cell: (row) => rankRange(row.rank_lo, row.rank_hi),
  },
];
const withCaution = (name, caution) => [name, caution && h("small.caution", caution)];

async function leaderboardsView() {
  const banks = await load("banks");
  const boards = [];
  if (summary.overall_abilities.length > 0) boards.push(["Overall", () => abilityBoards(summary.overall_abilities)]);
  for (const benchmark of distinct(banks.runs, "benchmark")) {
    boards.push([
      `Items: ${benchmark}`,
      () => runBoard(where(banks.runs, { benchmark }), one(banks.irt_fits, { benchmark })),
    ]);
  }
  for (const benchmark of distinct(summary.ratings, "benchmark"))
    boards.push([`Votes: ${benchmark}`, () => ratingBoard(benchmark)]);
  for (const capability of distinct(summary.capability_abilities, "capability")) {
    boards.push([
      `Capability: ${capability}`,
      () => abilityBoards(where(summary.capability_abilities, { capability })),
    ]);
  }
  if (summary.overall_abilities.length > 0 && !summary.about[0].opens_with_overall) boards.push(boards.shift());
  return [
    heading(
      "Leaderboards",
      "Where two rank ranges overlap, the data may not settle the order. Each ",
      h("a", { href: "#benchmarks" }, "benchmark"),
      " also has a board of its own.",
    ),
    boards.length > 0 &&
      switcher(
        "Board",
        boards.map(([title], i) => [i, title]),
        (i) => boards[i][1](),
      ),
    summary.overall_abilities.length === 0 && absent("There is no overall ranking.", ["fit_score_matrix"]),
  ];
}

function abilityBoards(rows) {
  const options = [["measured", "Measured scores only"]];
  if (rows.some((row) => row.n_estimated > 0)) options.push(["completed", "Measured and estimated"]);
  return switcher("From", options, (fit) => abilityBoard(rows, fit));
}

function abilityBoard(abilities, fit) {
  const prefix = fit === "completed" ? "completed_" : "";
  const picked = (row) =>
    Object.fromEntries(["rank", "rank_lo", "rank_hi", "ability", "lo", "hi"].map((key) => [key, row[prefix + key]]));
  const rows = sortedBy(
    sortedBy(
      abilities.map((row) => ({ ...row, ...picked(row) })),
      (row) => row.ability,
      true,
    ),
    (row) => row.rank,
  );
  const about = one(summary.overall_fit, { fit });
  const unranked = rows.filter((row) => row.rank === null).length;
  const fields = [
    ...RANK_FIELDS,
    { ...MODEL_FIELD, cell: (row) => withCaution(modelLink(row.model), row.caution) },
    rangedField("Ability", ["ability", "lo", "hi"], twoPlaces),
    intervalField("90% interval", ["ability", "lo", "hi"], { hollow: (row) => prefix && row.n_estimated > 0 }),
    { title: "Measured", key: "n_measured", format: whole, minor: true },
    ...(prefix ? [{ title: "Estimated", key: "n_estimated", format: whole, minor: true }] : []),
  ];
  return [
    dataTable(rows, fields, { search: ["model"], pageSize: 25 }),
    about && note(`Ability: ${about.scale}`),
    unranked > 0 &&
      note(
        `Listed last, without a rank: ${counted(unranked, "model")} with too few measured scores, or no link to the rest.`,
      ),
    prefix !== "" && note("Estimates can move a model, but they never narrow its interval."),
  ];
}

function runBoard(runs, fit) {
  if (!runs.some((run) => run.ability !== null))
    return [accuracyBoard(runs), fit && note(`No abilities were fitted. ${fit.ranking_reason}`)];
  const remark = (run) => (run.in_fit ? run.misfit && "Its answers fit the curves poorly, which is a lead to check." : `Held out. ${run.reason ?? ""}`);
  const fields = [
    ...RANK_FIELDS,
    { title: "Run", key: "run", kind: "subject", cell: (run) => withCaution(h("span.name", run.run), remark(run)) },
    rangedField("Ability", ["ability", "ability_lo", "ability_hi"], twoPlaces),
    intervalField("90% interval", ["ability", "ability_lo", "ability_hi"]),
    { title: "Score", key: "score", format: fixed, minor: true },
    { title: "Items", key: "n_scored", format: whole, minor: true },
  ];
  return [
    fit && verdictLine("Ranking", fit.ranking_verdict, fit.ranking_reason),
    dataTable(runs, fields, { search: ["run"], pageSize: 15 }),
  ];
}

/** A Wilson interval at the sample size that the run's standard error implies, so that 0% and 100% get one too. */
function scoreInterval({ score, stderr, n_scored }) {
  if (score === null) return {};
  const { lo, hi } = wilson(score / 100, stderr > 0 ? (score * (100 - score)) / stderr ** 2 || n_scored : n_scored);
  return { lo: 100 * lo, hi: 100 * hi };
}

function accuracyBoard(runs, pageSize) {
  const rows = sortedBy(runs, (run) => run.score, true).map((run) => ({ ...run, ...scoreInterval(run) }));
  const name = (run) => withCaution(h("span.name", run.run), !run.in_fit && run.reason);
  const fields = [
    { title: "Run", key: "run", kind: "subject", cell: name },
    rangedField("Score", ["score", "lo", "hi"], fixed),
    intervalField("90% interval", ["score", "lo", "hi"]),
  ];
  return dataTable(rows, fields, { pageSize });
}

function ratingBoard(benchmark) {
  const rows = sortedBy(where(summary.ratings, { benchmark }), (row) => row.rank);
  const fields = [
    ...RANK_FIELDS,
    { ...MODEL_FIELD, cell: (row) => withCaution(modelLink(row.model), row.caveat) },
    rangedField("Rating", ["rating", "lo", "hi"], (value) => fixed(value, 0)),
    intervalField("90% interval", ["rating", "lo", "hi"]),
    {
      title: "Won, tied, lost",
      key: "wins",
      format: whole,
      minor: true,
      cell: (row) => [row.wins, row.ties, row.losses].map(whole).join(" · "),
    },
  ];
  return [
    dataTable(rows, fields, { search: ["model"] }),
    note("Bradley-Terry ratings on the Elo scale: the mean is 1000, and 400 points are odds of 10 to 1."),
  ];
}

function scoreBoard(cells, benchmark, options) {
  const rows = sortedBy(cells, (cell) => cell.score, benchmark.higher_is_better !== false);
  return dataTable(
    rows,
    [MODEL_FIELD, SCORE_FIELD, intervalField("", ["score", "lo", "hi"], { hollow: isEstimate })],
    options,
  );
}

const verdictLine = (subject, verdict, reason) => h("p.verdict", badge(`${subject}: ${verdict}`, verdict), " ", reason);
