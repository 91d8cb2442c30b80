// What changed since the version before this one.

function changesView() {
  const [before, now] = summary.compared;
  if (!now) return [heading("Changes"), absent("There is no earlier version to compare with."), versionSection()];
  const total = summary.change_counts.reduce((sum, row) => sum + row.n_cells, 0);
  const face = (score, tier) =>
    score === null ? "–" : tier === "measured" ? h("b", scoreText(score)) : h("i", `~${scoreText(score)}`);
  const cellFields = [
    { ...MODEL_FIELD, cell: (row) => [modelLink(row.model), h("small", row.benchmark)] },
    { title: "What", key: "kind", minor: true },
    { title: "Before", key: "old_score", format: fixed, cell: (row) => face(row.old_score, row.old_tier) },
    { title: "Now", key: "new_score", format: fixed, cell: (row) => face(row.new_score, row.new_tier) },
    { title: "Change", key: "change", format: signed },
  ];
  const rankFields = [
    MODEL_FIELD,
    { title: "Before", key: "old_rank", format: whole, ascending: true },
    { ...RANK_FIELDS[0], title: "Now" },
    RANK_FIELDS[1],
  ];
  const causeFields = [
    { title: "Cause", key: "cause" },
    { title: "What", kind: "subject", cell: (row) => row.detail ?? "Its fingerprint differs." },
  ];
  const tableFields = [
    { title: "Table", key: "table", kind: "subject" },
    ...["Added", "Removed", "Changed"].map((title) => ({ title, key: title.toLowerCase(), format: whole })),
  ];
  const listed = (rows, fields, search) =>
    rows.length > 0 ? dataTable(rows, fields, { search, pageSize: 10 }) : absent("No difference.");
  return [
    heading(
      "Changes",
      `From version ${before.version} (as of ${before.as_of}) to version ${now.version} (as of ${now.as_of}).`,
    ),
    figures(summary.change_counts.map((row) => [row.kind[0].toUpperCase() + row.kind.slice(1), whole(row.n_cells)])),
    section("Why", null, listed(summary.causes, causeFields)),
    section(
      "Scores",
      "Measured scores first, then by the size of the change. Estimates are marked ~.",
      listed(summary.changed_cells, cellFields, ["model", "benchmark", "kind"]),
      total > summary.changed_cells.length &&
        note(
          `These are ${whole(summary.changed_cells.length)} of ${counted(total, "change")}. “benchmetry diff ${before.version} ${now.version} --section scores” lists them all.`,
        ),
    ),
    section("Overall ranks", null, listed(summary.changed_ranks, rankFields, ["model"])),
    section(
      "Rows in each table",
      null,
      summary.changed_tables
        ? listed(summary.changed_tables, tableFields)
        : absent(
            "This report was made from the warehouse file alone. Naming the sources, settings and tables that changed needs the project's store folder.",
          ),
    ),
    versionSection(),
  ];
}

function versionSection() {
  const here = summary.compared.at(-1).version;
  const fields = [
    { title: "Version", key: "version", format: whole },
    { title: "As of", key: "as_of" },
    { title: "Published (UTC)", key: "published_at", cell: (row) => row.published_at.slice(0, 16), minor: true },
    {
      title: "Status",
      cell: (row) => [
        row.version === here && badge("this report", "neutral"),
        " ",
        row.is_current && badge("current", "trusted"),
      ],
    },
  ];
  return section("Versions", null, dataTable(summary.versions.toReversed(), fields, { pageSize: 10 }));
}
