// Reads what `packing.py` wrote. A pack is unpacked on first use, and a table becomes rows on first use.

const unpacked = new Map();
/** The `summary` pack, which is loaded before any view is drawn. */
let summary;

function load(name) {
  if (!unpacked.has(name)) unpacked.set(name, unpack(document.getElementById(`pack-${name}`).textContent));
  return unpacked.get(name);
}

async function unpack(base64) {
  const binary = atob(base64);
  const bytes = new Uint8Array(binary.length);
  for (let i = 0; i < bytes.length; i++) bytes[i] = binary.charCodeAt(i);
  const stream = new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"));
  const tables = {};
  for (const [name, table] of Object.entries(await new Response(stream).json())) {
    let rows;
    Object.defineProperty(tables, name, { get: () => (rows ??= toRows(table)) });
  }
  return tables;
}

function toRows(table) {
  const rows = Array.from(Object.values(table)[0]?.values ?? [], () => ({}));
  for (const [name, { words, values }] of Object.entries(table)) {
    values.forEach((value, i) => (rows[i][name] = words && value !== null ? words[value] : value));
  }
  return rows;
}

/** The rows whose columns have the given values. */
function where(rows, wanted) {
  const tests = Object.entries(wanted);
  return rows.filter((row) => tests.every(([name, value]) => row[name] === value));
}

const one = (rows, wanted) => where(rows, wanted)[0];
const pluck = (rows, name) => rows.map((row) => row[name]);
const distinct = (rows, name) => [...new Set(pluck(rows, name))];

/** The least and greatest of some numbers. */
function extent(values) {
  const known = values.filter((value) => value != null);
  return [known.reduce((a, b) => Math.min(a, b), Infinity), known.reduce((a, b) => Math.max(a, b), -Infinity)];
}

/** A sorted copy. Missing values go last in either direction, and ties keep their order. */
function sortedBy(rows, value, descending = false) {
  const compare = (a, b) => {
    if (a == null || b == null) return (a == null) - (b == null);
    const order = typeof a === "string" ? a.localeCompare(b, "en", { numeric: true }) : a - b;
    return descending ? -order : order;
  };
  return rows
    .map((row) => [value(row), row])
    .sort((a, b) => compare(a[0], b[0]))
    .map((pair) => pair[1]);
}
