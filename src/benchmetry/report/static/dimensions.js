// Whether one number is enough: the dimensions of a fit, and what leans on each.

/** `benchmark` is null for the fit of the whole score matrix. */
function dimensionSection(fit, benchmark) {
  const title = benchmark === null ? "Dimensions of the score matrix" : "Dimensions";
  const found = where(summary.dimensions, { fit });
  if (found.length === 0)
    return section(title, null, absent("No dimensions were fitted.", ["find_dimensions"], benchmark));
  const chosen = one(summary.dimension_fits, { fit, chosen: true });
  const flags = summary.dimension_flags.filter(
    (flag) => flag.fit === fit && (benchmark === null || flag.benchmark === benchmark),
  );
  const label = (row) => (chosen.n_benchmarks === 1 ? row.label?.replaceAll(`${benchmark}/`, "") : row.label);
  const fields = [
    { title: "Dimension", key: "dimension", format: whole, ascending: true },
    { title: "What leans on it most", key: "label", kind: "subject", cell: label },
    { title: "Share", key: "share", format: percent },
    {
      title: "On refits",
      key: "stable",
      cell: (row) => (row.stable ? badge("stable", "trusted") : badge("unstable", "caution")),
    },
  ];
  const tried = where(summary.dimension_fits, { fit }).length;
  return section(
    title,
    `Held-out results support ${counted(found.length, "dimension")}, of up to ${tried} tried. The fit covers ${counted(chosen.n_benchmarks, "benchmark")}. ${chosen.caution ?? ""}`,
    dataTable(found, fields),
    flags.map((flag) => h("p.caution", benchmarkLink(flag.benchmark), `: ${flag.reason}`)),
    found.length > 1 && loadingTable(where(summary.benchmark_loadings, { fit }), found),
  );
}

function loadingTable(loadings, dimensions) {
  const parts = new Map();
  for (const { benchmark, subset, dimension, discrimination } of loadings) {
    const name = subset === null ? benchmark : `${benchmark} / ${subset}`;
    parts.set(name, { ...parts.get(name), name, [dimension]: discrimination });
  }
  const rows = [...parts.values()];
  const range = extent([0, ...pluck(loadings, "discrimination")]);
  const fields = dimensions.flatMap(({ dimension }) => [
    { title: `Dim. ${dimension}`, key: dimension, format: twoPlaces },
    { ...intervalField("", [dimension], { zero: true, range }), kind: "plot.slim", minor: true },
  ]);
  const table = dataTable(rows, [{ title: "Benchmark or subset", key: "name", kind: "subject" }, ...fields], {
    search: ["name"],
    pageSize: 13,
  });
  return [h("h3", "Discrimination on each dimension"), table];
}
