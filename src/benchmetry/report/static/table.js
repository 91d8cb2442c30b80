// A table that sorts, searches and shows a page at a time.

/**
 * A column is `{ title, key }`, and optionally: `cell(row)` to draw it, `format(value)` for a number (which aligns it
 * right), `hint`, `kind` (a class), and `minor` to hide it on a phone. Without a `key` it does not sort.
 */
function dataTable(rows, fields, { search, pageSize = 20 } = {}) {
  const state = { matches: () => true, field: null, descending: false, limit: pageSize };
  const [head, body, foot] = [h("tr"), h("tbody"), h("div.table-foot")];
  const classes = (field) => `.${field.format ? "number" : ""}.${field.minor ? "minor" : ""}.${field.kind ?? ""}`;
  const content = (field, row) => (field.cell ? field.cell(row) : (field.format ?? orDash(String))(row[field.key]));
  const update = (change) => draw(Object.assign(state, change));

  function header(field) {
    const active = state.field === field;
    const descending = active ? !state.descending : Boolean(field.format) && !field.ascending;
    const label = field.key ? sortButton(field.title, () => update({ field, descending })) : field.title;
    return h(
      `th${classes(field)}`,
      { scope: "col", title: field.hint, "aria-sort": sortState(active, state) },
      label,
      field.scale?.(),
    );
  }

  function draw() {
    let shown = search ? rows.filter((row) => state.matches(search.map((key) => row[key] ?? "").join(" "))) : rows;
    if (state.field) shown = sortedBy(shown, (row) => row[state.field.key], state.descending);
    const line = (row) =>
      h(
        "tr",
        fields.map((field) => h(`td${classes(field)}`, content(field, row))),
      );
    const page = shown.slice(0, state.limit);
    for (const field of fields) field.fitTo?.(page);
    keepingFocus(head, () => fill(head, fields.map(header)));
    fill(body, page.map(line));
    fill(
      foot,
      pager(shown.length, state.limit, "row", (limit) => update({ limit })),
    );
  }

  draw();
  const searchable = search && rows.length > 10;
  return h(
    "div.data-table",
    searchable &&
      h(
        "div.controls",
        searchBox("Search", (matches) => update({ matches, limit: pageSize })),
      ),
    h("div.scroll", h("table", h("thead", head), body)),
    foot,
  );
}

const sortButton = (title, onclick) => h("button.sort", { type: "button", onclick }, title);
const sortState = (active, state) => active && (state.descending ? "descending" : "ascending");

/** Redraw a row of buttons without losing the keyboard's place in it. */
function keepingFocus(parent, redraw) {
  const place = [...parent.querySelectorAll("button")].indexOf(document.activeElement);
  redraw();
  parent.querySelectorAll("button")[place]?.focus({ preventScroll: true });
}

function pager(total, limit, noun, setLimit) {
  if (total === 0) return h("span", `No ${noun} matches.`);
  return (
    total > limit &&
    h(
      "span",
      `${whole(limit)} of ${counted(total, noun)}. `,
      action("Show more", () => setLimit(limit * 3)),
    )
  );
}

/**
 * A column that draws each row's value and interval. Its scale is `range`, or else fits the rows on show.
 * `hollow(row)` marks an estimate, and `applies(row)` is false for a row that is on another scale.
 */
function intervalField(
  title,
  [value, lo, hi],
  { zero = false, range, hollow = () => false, applies = () => true } = {},
) {
  let least, most, digits;
  const drawable = (row) => row[value] != null && applies(row);
  const at = (x) => Math.min(100, Math.max(0, (100 * (x - least)) / (most - least || 1)));

  function fitTo(rows) {
    const ends = rows.filter(drawable).flatMap((row) => [row[value], row[lo], row[hi]]);
    [least, most] = range ?? extent(zero ? [0, ...ends] : ends);
    digits = most - least >= 10 ? 0 : 1;
    [least, most] = [Math.floor(least * 10 ** digits) / 10 ** digits, Math.ceil(most * 10 ** digits) / 10 ** digits];
  }

  const end = (x) => h("span", fixed(x, digits));
  const scale = () => most > least && h("small.scale", end(least), end(most));
  const cell = (row) =>
    drawable(row) &&
    h(
      `div.interval.${hollow(row) ? "hollow" : ""}`,
      { role: "img", "aria-label": between(row[lo], row[hi], twoPlaces) },
      zero && h("i.zero", { style: `left:${at(0)}%` }),
      row[lo] != null && h("i.bar", { style: `left:${at(row[lo])}%;right:${100 - at(row[hi])}%` }),
      h("i.dot", { style: `left:${at(row[value])}%` }),
    );
  return { title, cell, fitTo, scale, kind: "plot" };
}

/** A number with its interval in small type beneath. */
function rangedField(title, [key, lo, hi], format) {
  return {
    title,
    key,
    format,
    cell: (row) => [format(row[key]), row[lo] != null && h("small", between(row[lo], row[hi], format))],
  };
}

const MODEL_FIELD = { title: "Model", key: "model", kind: "subject", cell: (row) => modelLink(row.model) };
const BENCHMARK_FIELD = {
  title: "Benchmark",
  key: "benchmark",
  kind: "subject",
  cell: (row) => benchmarkLink(row.benchmark),
};
