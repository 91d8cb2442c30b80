// Numbers as people read them. A missing value is a dash.

const orDash =
  (write) =>
  (value, ...rest) =>
    value == null ? "–" : write(value, ...rest);
const fixed = orDash((value, digits = 1) => {
  const size = Math.abs(value).toFixed(digits);
  return value < 0 && Number(size) > 0 ? `−${size}` : size;
});
const whole = orDash((value) => Math.round(value).toLocaleString("en"));
const roughly = (value) => whole(Number(value.toPrecision(2)));
const percent = orDash((share) => `${Math.round(100 * share)}%`);
const signed = orDash((value, digits = 1) => (value > 0 ? "+" : "") + fixed(value, digits));
const probability = orDash((value) => (value < 0.001 ? "< 0.001" : value.toFixed(3)));
const counted = (count, noun) => `${whole(count)} ${noun}${count === 1 ? "" : "s"}`;
const between = (lo, hi, write = fixed) => (lo == null ? "–" : `${write(lo)} to ${write(hi)}`);
const twoPlaces = (value) => fixed(value, 2);
const rankRange = (lo, hi) => (lo == null ? "–" : lo === hi ? whole(lo) : `${whole(lo)}–${whole(hi)}`);

/** A score. A rating may be on any scale, so its digits follow its size. */
const scoreText = orDash((value, unit) => {
  const size = Math.abs(value);
  return fixed(value, unit === "percent" ? 1 : size >= 1000 ? 0 : size >= 10 ? 1 : size >= 1 ? 2 : 3);
});
