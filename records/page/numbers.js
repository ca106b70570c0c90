// Statistics, ticks, and numbers as people read them.

export const isNumber = Number.isFinite;
export const sum = (values) => values.reduce((total, value) => total + value, 0);
export const least = (values) => values.reduce((a, b) => Math.min(a, b), Infinity);
export const most = (values) => values.reduce((a, b) => Math.max(a, b), -Infinity);
export const distinct = (values) => [...new Set(values)];

/** The deviation is a sample's, and NaN for one value. */
export function statistics(values) {
  const count = values.length;
  const mean = sum(values) / count;
  const deviation = Math.sqrt(sum(values.map((value) => (value - mean) ** 2)) / (count - 1));
  return { count, mean, deviation, lowest: least(values), highest: most(values) };
}

function exponential(value, significant) {
  return value === 0 ? "0" : value.toExponential(significant - 1).replace(/(\.0*|0+)?e\+?/, "e");
}

export function digits(value, significant = 4) {
  const size = Math.abs(value);
  if (size < 1e-4 || size >= 1e7) return exponential(value, significant);
  return value.toLocaleString("en-US", { maximumSignificantDigits: significant });
}

export function amount(count, noun) {
  return `${count.toLocaleString("en-US")} ${noun}${count === 1 ? "" : "s"}`;
}

export const BYTE_UNITS = ["B", "KiB", "MiB", "GiB", "TiB"].map((name, i) => [name, 1024 ** i]);
export const TIME_UNITS = [
  ["s", 1],
  ["min", 60],
  ["h", 3600],
];

/** The largest of `units` of which `value` is at least two, as [name, size]. */
export function unitFor(value, units) {
  return units.findLast(([, size]) => value >= 2 * size) ?? units[0];
}

export function inUnits(value, units) {
  const [name, size] = unitFor(value, units);
  return `${digits(value / size, 3)} ${name}`;
}

/** 1, 2 or 5 times a power of ten, which cuts `span` into at most about `count` steps. */
export function roundStep(span, count) {
  const rough = span / Math.max(count, 1);
  const power = 10 ** Math.floor(Math.log10(rough));
  return power * [1, 2, 5, 10].find((factor) => factor * power >= rough * 0.999);
}

function linearAxis(low, high, count, { whole, tight }) {
  if (high - low <= Math.abs(high) * 1e-5) {
    const margin = whole ? 1 : Math.abs(high) / 10 || 1;
    return linearAxis(Math.max(low - margin, 0), high + margin, count, { whole, tight });
  }

  const step = Math.max(roundStep(high - low, count), whole ? 1 : 0);
  const from = tight ? low : Math.floor(low / step + 1e-9) * step;
  const to = tight ? high : Math.ceil(high / step - 1e-9) * step;
  const decimals = Math.max(-Math.floor(Math.log10(step) + 1e-9), 0);
  const label = (value) =>
    decimals > 4 || to >= 1e7
      ? exponential(value, 6)
      : value.toLocaleString("en-US", { minimumFractionDigits: decimals });

  const ticks = [];
  for (let i = Math.ceil(from / step - 1e-9); i <= to / step + 1e-9; i++) {
    const value = i * step + 0; // and not -0
    ticks.push({ value, label: label(value) });
  }
  return { ticks, share: (value) => (value - from) / (to - from) };
}

function logarithmicAxis(low, high, count) {
  const first = Math.floor(Math.log10(low));
  const step = Math.ceil((Math.ceil(Math.log10(high)) - first) / count);
  const steps = Math.ceil((Math.log10(high) - first) / step);
  const ticks = Array.from({ length: steps + 1 }, (_, i) => 10 ** (first + i * step));
  return {
    ticks: ticks.map((value) => ({ value, label: digits(value) })),
    share: (value) => (Math.log10(Math.max(value, ticks[0])) - first) / (steps * step),
  };
}

/**
 * About `count` round ticks over `values`, and `share`, which says how far along a value lies.
 * An axis that is `tight` ends at its values, and any other at ticks. It covers `includes` too.
 */
export function axisOver(values, count, options) {
  if (options.logarithmic) {
    return logarithmicAxis(least(values.filter((value) => value > 0)), most(values), count);
  }
  const all = values.concat(options.includes ?? []);
  return linearAxis(least(all), most(all), count, options);
}
