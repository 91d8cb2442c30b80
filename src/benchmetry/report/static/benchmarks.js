// The list of benchmarks, and the outline of each one's page.

function benchmarksView() {
  const rows = sortedBy(summary.benchmarks, (row) => row.n_runs > 0 || row.n_votes > 0, true);
  const evidence = (row) =>
    row.n_runs > 0
      ? `${counted(row.n_runs, "run")} × ${counted(row.n_answered, "item")}`
      : row.n_votes
        ? counted(row.n_votes, "vote")
        : "scores only";
  const fields = [
    { ...BENCHMARK_FIELD, cell: (row) => [benchmarkLink(row.benchmark), row.capability && h("small", row.capability)] },
    { title: "Models", key: "n_measured", format: whole },
    { title: "Evidence", key: "n_runs", cell: evidence },
    {
      title: "Ranking",
      key: "ranking_trust",
      cell: (row) => row.ranking_trust && badge(row.ranking_trust),
      minor: true,
    },
    { title: "Flagged items", key: "n_flagged", format: whole, minor: true },
    {
      title: "Saturation",
      key: "saturation",
      format: percent,
      hint: "How far from chance to full marks the five ablest models are expected to get",
    },
  ];
  return [
    heading("Benchmarks", "Those with per-item results or votes come first, and have a report card."),
    dataTable(rows, fields, { search: ["benchmark", "title", "capability"], pageSize: 25 }),
    rows.some((row) => row.labels === "model-labelled") &&
      note("The capabilities that ship with Benchmetry are model-labelled."),
    dimensionSection("scores", null),
  ];
}

async function benchmarkView(benchmark) {
  const about = one(summary.benchmarks, { benchmark });
  if (!about) return [heading("Unknown benchmark"), absent("This version has no benchmark of that name.")];
  const [banks, matrix] = await Promise.all([load("banks"), load("cells")]);
  const own = (table) => where(banks[table], { benchmark });
  const bank = { benchmark, own, runs: own("runs"), fit: own("irt_fits")[0], card: own("benchmark_audit")[0] };
  const hasItems = bank.runs.length > 0;
  const itemFit = where(summary.benchmark_loadings, { benchmark }).find((row) => row.fit !== "scores")?.fit;
  const notices = where(summary.notices, { subject: benchmark });
  const pairs = where(summary.harness_disagreement, { benchmark, small_overlap: false });
  const sections = [
    bank.card && reportCard(bank),
    one(summary.ratings, { benchmark }) && section("Ratings", null, ratingBoard(benchmark)),
    hasItems && [
      runSection(bank),
      pairSection(bank),
      informationSection(bank),
      itemSection(bank),
      compressionSection(bank),
      lineageSection(bank),
    ],
    hasItems && dimensionSection(itemFit, benchmark),
    scoreSection(about, where(matrix.cells, { benchmark })),
    pairs.length > 0 && section("Harnesses", "The gap is the first harness minus the second.", harnessTable(pairs)),
    notices.length > 0 &&
      section(
        "Notices",
        null,
        notices.map((notice) => h("p.lead", notice.message)),
      ),
  ]
    .flat()
    .filter(Boolean);
  const jump = (part) => action(part.firstChild.textContent, () => part.scrollIntoView());
  const traits = [
    about.title !== benchmark && about.title,
    about.capability,
    about.higher_is_better === false && "lower is better",
  ];
  return [
    heading(benchmark, traits.filter(Boolean).join(" · ")),
    sections.length > 3 && h("div.contents", sections.map(jump)),
    sections,
    !bank.card &&
      absent(
        "There are only whole scores here. A report card, item curves, compression and a lineage map need per-item results.",
      ),
  ];
}

function reportCard({ own, card }) {
  const parts = sortedBy(own("audit_findings"), (part) => ["lead", "info", "no data"].indexOf(part.status));
  const entry = (part) => h("div", h("dt", part.part), h("dd", part.finding));
  const leads = where(parts, { status: "lead" });
  const rest = parts.filter((part) => part.status !== "lead");
  const numbers = [
    ["Runs", card.n_runs, whole],
    ["Items", card.n_items, whole],
    ["Reliability", card.reliability, twoPlaces],
    ["Flagged items", card.n_flagged, whole],
    ["Votes", card.n_votes, whole],
    ["Voters", card.n_voters, whole],
  ];
  return section(
    "Report card",
    null,
    figures(numbers.filter(([, value]) => value !== null).map(([label, value, format]) => [label, format(value)])),
    leads.length > 0 && [h("h3", "Worth a look"), h("dl.card", leads.map(entry))],
    rest.length > 0 &&
      h(
        "details",
        { open: leads.length === 0 },
        h("summary", `The rest of the card (${counted(rest.length, "part")})`),
        h("dl.card", rest.map(entry)),
      ),
  );
}

function scoreSection(about, cells) {
  if (cells.length === 0)
    return section("Scores", null, absent("It has no score in the matrix.", ["build_catalogue"], about.benchmark));
  const options = cells.some(isEstimate) ? SHOWN_TIERS.toReversed() : SHOWN_TIERS.slice(-1);
  const board = (lowest) => [
    lowest !== "measured" && cellLegend(),
    scoreBoard(
      cells.filter((cell) => isShown(cell, lowest)),
      about,
      { search: ["model"], pageSize: 10 },
    ),
  ];
  const withError = (key) => [
    twoPlaces(about[key]),
    about[`${key}_se`] !== null && h("small", `s.e. ${twoPlaces(about[`${key}_se`])}`),
  ];
  const onScale = [
    ["Difficulty", withError("difficulty")],
    ["Discrimination", withError("discrimination")],
    ["Saturation", percent(about.saturation)],
  ];
  return section(
    "Scores",
    "One score per model, as in the matrix.",
    switcher("Show", options, board),
    about.discrimination !== null && [
      h("h3", "On the scale of overall ability"),
      figures(onScale),
      about.caution && h("p.caution", about.caution),
    ],
    where(summary.dimension_flags, { benchmark: about.benchmark, fit: "scores" }).map((flag) =>
      h("p.caution", flag.reason),
    ),
  );
}
