// A benchmark's flagged items, with their curves, and its leads on leaks.

const FIRST_CURVES = 3;

function itemSection(bank) {
  const { benchmark, own, fit, card } = bank;
  const flagged = own("flagged_items");
  const plotted = own("plotted_items");
  const leaks = own("leaks");
  const fields = [
    { title: "Order", key: "review_rank", format: whole, ascending: true, minor: true },
    { title: "Item", key: "item", kind: "subject", cell: (item) => action(item.item, () => openItem(bank, item)) },
    {
      title: "Why",
      key: "reasons",
      cell: (item) => [item.reasons, item.verdict && [" ", badge(`your verdict: ${item.verdict}`, "neutral")]],
    },
    { title: "Passed", key: "pass_rate", format: percent },
  ];
  const curves = flagged
    .filter((item) => item.discrimination !== null && item.pass_rate > 0 && item.pass_rate < 1)
    .slice(0, FIRST_CURVES)
    .map((item) => itemChart(bank, item, 250));
  const nothing = card?.n_flagged === 0 ? "No item is flagged." : "The items could not be audited.";
  return section(
    "Flagged items",
    flagged.length > 0 &&
      "In the order to read them. A flag is a lead, not a verdict. Choose an item to see its curve, beside a typical item's and the pass rates of runs grouped by ability (90% intervals).",
    fit && verdictLine("Item claims", fit.item_verdict, fit.item_reason),
    curves.length > 0 && h("div.columns.narrow", curves),
    flagged.length > 0
      ? dataTable(flagged, fields, { search: ["item", "reasons"], pageSize: 10 })
      : absent(nothing, ["audit_responses"], benchmark),
    flagged.length < card?.n_flagged &&
      note(
        `These are the first ${whole(flagged.length)} of ${counted(card.n_flagged, "flagged item")}. The table item_audit has them all.`,
      ),
    plotted.length > 0 && itemMap(plotted),
    plotted.length > 0 &&
      plotted.length < fit.n_items &&
      note(`The plot shows a sample of ${whole(plotted.length)} of ${counted(fit.n_items, "item")}.`),
    leaks.length > 0 && [h("h3", "Leads on leaks"), leakTable(leaks)],
  );
}

function openItem(bank, item) {
  const facts = [
    ["Passed", [percent(item.pass_rate), h("small", `of ${counted(item.n_runs, "run")}`)]],
    item.discrimination !== null && [
      "Slope",
      [twoPlaces(item.discrimination), h("small", `s.e. ${twoPlaces(item.discrimination_se)}`)],
    ],
    item.key !== null && ["Key", item.key],
    item.other_answer !== null && ["Strong runs answer", item.other_answer],
    item.subset !== null && ["Subset", item.subset],
  ];
  const curve = item.discrimination === null ? absent("It has no fitted curve.") : itemChart(bank, item, 320);
  openDetail(item.item, figures(facts.filter(Boolean)), item.reasons && h("p", `Flagged as: ${item.reasons}.`), curve);
}

function itemChart({ own, runs, card }, item, height) {
  const [lowest, highest] = extent(pluck(runs, "ability"));
  const x = Array.from({ length: 41 }, (_, i) => lowest + (i * (highest - lowest)) / 40);
  const curve = (slope, intercept) =>
    x.map((ability) => item.guessing + (1 - item.guessing) / (1 + Math.exp(-slope * ability - intercept)));
  const bands = where(own("item_bands"), { item: item.item }).map((band) => ({
    ...band,
    ...wilson(band.pass_rate, band.n_runs),
  }));
  const more = {
    error_y: errorBars(bands, "pass_rate", "lo", "hi", "soft"),
    ...hover(bands, (band) => [`${percent(band.pass_rate)} of ${counted(band.n_runs, "run")}`]),
  };
  const traces = [
    line(x, curve(item.discrimination, item.intercept), "Fitted", "warm"),
    dots(bands, "ability", "pass_rate", "Observed", { color: "ink" }, more),
  ];
  if (card?.difficulty_p50 != null) {
    traces.unshift(
      line(x, curve(card.discrimination_p50, -card.discrimination_p50 * card.difficulty_p50), "Typical", "soft", "dot"),
    );
  }
  return chart(
    item.item,
    traces,
    { xaxis: axis("Ability"), yaxis: axis("Passed", { tickformat: ".0%", range: [-0.04, 1.04] }) },
    height,
  );
}

function itemMap(items) {
  const cloud = (isFlagged, name, marker) => {
    const rows = items.filter((item) => Boolean(item.flagged) === isFlagged);
    return dots(
      rows,
      "accuracy",
      "discrimination",
      name,
      marker,
      hover(rows, (item) => [item.item]),
    );
  };
  const traces = [
    cloud(false, "Items", { color: "soft", size: 5 }),
    cloud(true, "Flagged", { color: "warm", symbol: "diamond" }),
  ];
  const layout = {
    xaxis: axis("Passed", { ticksuffix: "%" }),
    yaxis: axis("Slope", { zeroline: true, zerolinecolor: colour("muted") }),
  };
  return chart("How hard each item is, and how sharply it separates runs", traces, layout);
}

function leakTable(leaks) {
  return dataTable(leaks, [
    {
      title: "Run",
      key: "run",
      kind: "subject",
      cell: (leak) => [h("span.name", leak.run), h("small", `${counted(leak.n_items, "item")} of “${leak.item_set}”`)],
    },
    { title: "Scored", key: "observed", format: fixed },
    { title: "Expected", key: "expected", format: fixed },
    { title: "Adjusted p", key: "q_value", format: probability, ascending: true },
  ]);
}
