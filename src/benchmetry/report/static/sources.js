// Each source's credit, licence and health, and everything that the run had to say.

function sourcesView() {
  const stale = where(summary.sources, { health: "stale" }).length;
  const health = (row) => [
    badge(row.health, row.health === "ok" ? "trusted" : "caution"),
    h("small.date", row.snapshot_date ?? "never read"),
    row.problem && h("small.caution", row.problem),
  ];
  const about = (row) => [
    h("b.name", row.source),
    row.simulated && [" ", badge("simulated")],
    row.credit && h("div", row.credit),
    h("small", `Licence: ${row.licence ?? "not stated"}`),
    row.origin !== row.source && h("small.minor", row.origin),
  ];
  const fields = [
    { title: "Source, credit and licence", key: "source", kind: "subject", cell: about },
    { title: "Health", key: "health", cell: health },
    { title: "Rows used", key: "rows_accepted", format: whole },
    { title: "Rejected", key: "rows_rejected", format: whole, minor: true },
    { title: "Skipped", key: "rows_skipped", format: whole, minor: true },
  ];
  const unused = [
    ...summary.rejections.map((row) => ({ ...row, fate: "rejected" })),
    ...summary.skipped_rows.map((row) => ({ ...row, fate: "skipped", reason: row.rule })),
  ];
  const unusedFields = [
    {
      title: "Source",
      key: "source",
      kind: "subject",
      cell: (row) => [row.source, row.first_row != null && h("small", `first at row ${row.first_row}`)],
    },
    { title: "Why", key: "reason", kind: "subject", cell: (row) => [badge(row.fate, "neutral"), " ", row.reason] },
    { title: "Rows", key: "n_rows", format: whole },
  ];
  return [
    heading(
      "Sources",
      `${counted(summary.sources.length, "source")}, ${stale > 0 ? `${whole(stale)} of them stale` : "none of them stale"}. Check the licences before you pass this report on.`,
    ),
    dataTable(
      sortedBy(summary.sources, (row) => row.health === "ok"),
      fields,
      { search: ["source", "credit", "licence"] },
    ),
    section(
      "Rows that were not used",
      null,
      unused.length > 0 ? dataTable(unused, unusedFields, { pageSize: 10 }) : absent("Every row was used."),
    ),
    noticeSection(),
  ];
}

function noticeSection() {
  const kinds = { failed: "withheld", withheld: "caution", note: "neutral" };
  const rows = sortedBy(summary.notices, (notice) => Object.keys(kinds).indexOf(notice.kind));
  const fields = [
    {
      title: "About",
      key: "subject",
      kind: "subject",
      cell: (notice) => [notice.subject ?? "The whole project", h("small", notice.stage)],
    },
    {
      title: "Notice",
      key: "kind",
      kind: "subject",
      cell: (notice) => [notice.kind !== "note" && [badge(notice.kind, kinds[notice.kind]), " "], notice.message],
    },
  ];
  return section(
    "Notices",
    null,
    rows.length > 0
      ? dataTable(rows, fields, { search: ["subject", "stage", "message"] })
      : absent("The run had nothing to add."),
  );
}
