// A benchmark's runs: their ranking, who beats whom, how well they are measured, and which answer alike.

const MAX_MAPPED_RUNS = 1500;
const ABILITY_BIN = 0.25;

const runSection = ({ runs, fit }) => section("Ranking", null, runBoard(runs, fit));

function pairSection({ benchmark, own, runs }) {
  const pairs = own("pairs");
  if (pairs.length === 0)
    return section("Who beats whom", null, absent("No two runs could be compared.", ["compare_runs"], benchmark));
  const compared = new Set(pairs.flatMap((pair) => [pair.run_a, pair.run_b])).size;
  return section(
    "Who beats whom",
    "Each pair on the items that both answered. The verdict allows for the number of pairs and the interval (95% by default) does not, so an interval can exclude zero without a verdict.",
    dataTable(pairs, pairFields(), { search: ["run_a", "run_b"], pageSize: compared <= 6 ? 15 : 10 }),
    compared < runs.length &&
      note(
        `These are the best ${compared} of ${counted(runs.length, "run")}. “benchmetry compare” decides any other pair.`,
      ),
  );
}

function pairFields() {
  const gap = ["difference", "lo", "hi"];
  const names = (pair) => [
    h("span.name", pair.run_a),
    h("small", "against ", pair.run_b),
    pair.settings_differ && h("small.caution.minor", `Settings differ: ${pair.settings_differ}`),
  ];
  const verdict = (pair) =>
    pair.verdict === "a"
      ? badge("better", "trusted")
      : [
          badge("cannot tell", "neutral"),
          pair.items_needed && h("small", `needs about ${roughly(pair.items_needed)} items`),
        ];
  return [
    { title: "Pair", key: "run_a", kind: "subject", cell: names },
    rangedField("Lead", gap, signed),
    { ...intervalField("Points", gap, { zero: true }), minor: true },
    { title: "Verdict", key: "verdict", cell: verdict },
  ];
}

function informationSection({ benchmark, own, runs, fit }) {
  const title = "Where it measures well";
  const curve = own("test_information");
  const abilities = pluck(runs, "ability").filter((ability) => ability !== null);
  if (curve.length === 0) return section(title, null, absent("No item curves were fitted.", ["fit_items"], benchmark));
  const [lowest, highest] = extent(abilities);
  const xaxis = axis("Ability", { range: [lowest - 0.75, highest + 0.75] });
  const rug = abilities
    .filter((_, i) => i % Math.ceil(abilities.length / MAX_MAPPED_RUNS) === 0)
    .map((x) => ({ x, y: 0 }));
  const readings = hover(curve, (row) => [
    `Ability ${twoPlaces(row.ability)}`,
    `standard error ${twoPlaces(row.standard_error)}`,
    `expected score ${fixed(row.expected_score)}%`,
  ]);
  const information = [
    line(pluck(curve, "ability"), pluck(curve, "information"), "Information", "accent", "solid", readings),
    dots(
      rug,
      "x",
      "y",
      "Runs",
      { color: "warm", symbol: "line-ns-open", size: 9, opacity: 0.6 },
      { hoverinfo: "skip" },
    ),
  ];
  const bars = {
    type: "histogram",
    x: abilities,
    name: "Runs",
    xbins: { size: ABILITY_BIN },
    marker: { color: colour("soft") },
    hoverinfo: "x+y",
  };
  return section(
    title,
    "The more information at an ability, the better the benchmark separates models there. Its runs have mean 0 and standard deviation 1.",
    columns(
      chart("Information against where the runs sit", information, {
        xaxis,
        yaxis: axis("Information", { rangemode: "tozero" }),
      }),
      chart("The distribution of ability", [bars], {
        xaxis: { ...xaxis },
        yaxis: axis("Runs", abilities.length < 20 ? { dtick: 1 } : {}),
        bargap: 0.08,
        showlegend: true,
      }),
    ),
    verdictLine("Ranking", fit.ranking_verdict, fit.ranking_reason),
    note(
      `Curve: ${fit.irt_model.toUpperCase()}. ${fit.choice_reason ?? ""} Skewness ${twoPlaces(fit.skewness)}; ${counted(fit.n_modes, "cluster")} of ability. ${fit.warnings ?? ""}`,
    ),
  );
}

function lineageSection({ benchmark, own, runs, card }) {
  const placed = runs.filter((run) => run.map_x !== null);
  if (placed.length === 0)
    return section(
      "Lineage",
      null,
      absent("There are too few runs or items for a map.", ["audit_responses"], benchmark),
    );
  const kin = own("kin");
  const related = new Set(kin.flatMap((pair) => [pair.run_a, pair.run_b]));
  const shown = sortedBy(placed, (run) => related.has(run.run), true).slice(0, MAX_MAPPED_RUNS);
  const places = new Map(placed.map((run) => [run.run, run]));
  const ends = (key) => kin.flatMap((pair) => [places.get(pair.run_a)?.[key], places.get(pair.run_b)?.[key], null]);
  const cloud = (isRelated, name, marker) => {
    const rows = shown.filter((run) => related.has(run.run) === isRelated);
    return dots(
      rows,
      "map_x",
      "map_y",
      name,
      marker,
      hover(rows, (run) => [run.run]),
    );
  };
  const traces = [
    cloud(false, "Runs", { color: "soft" }),
    { ...line(ends("map_x"), ends("map_y"), "Links", "warm"), showlegend: false, opacity: 0.5 },
    cloud(true, "In a pair that stands out", { color: "warm", symbol: "diamond", size: 9 }),
  ];
  const fields = [
    {
      title: "Pair",
      key: "run_a",
      kind: "subject",
      cell: (pair) => [h("span.name", pair.run_a), h("small", "and ", pair.run_b)],
    },
    { title: "Correlation", key: "r", format: twoPlaces },
  ];
  const bare = () => ({
    showticklabels: false,
    showgrid: false,
    showline: true,
    mirror: true,
    linecolor: colour("rule"),
  });
  return section(
    "Lineage",
    "Runs lie close when they pass and fail the same items, beyond what ability explains. That is a lead on a shared model or scaffold, not proof.",
    columns(
      chart("The lineage map", traces, { xaxis: bare(), yaxis: bare() }, 360),
      kin.length > 0 ? dataTable(kin, fields, { pageSize: 6 }) : absent("No pair stands out."),
    ),
    shown.length < placed.length &&
      note(
        `The map shows ${whole(shown.length)} of ${counted(placed.length, "run")}: those in a pair, then the ablest.`,
      ),
    kin.length < card?.n_related_pairs &&
      note(
        `These are the closest ${whole(kin.length)} of ${counted(card.n_related_pairs, "pair")}. The table run_neighbours has them all.`,
      ),
  );
}
