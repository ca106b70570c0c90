// Line charts: panels on one pair of axes, over one legend.
//
// A chart is {x, y, band, panels}. An axis is {title, ...} with the options of axisOver, a panel is
// {title, series}, and a series is {name, place, points}, where `place` picks its pen.

import {
  canvas,
  fitted,
  label,
  legend,
  markers,
  pathPoint,
  penOf,
  stroke,
  turnedLabel,
  widthOf,
} from "./drawing.js";
import { svg } from "./elements.js";
import { axisOver, digits, distinct, least, most } from "./numbers.js";

const NARROWEST_PANEL = 300;
const MOST_MARKERS = 12;

export const BANDS = [
  {
    id: "deviation",
    name: "± 1 s.d.",
    ends: (point) => [point.mean - point.deviation, point.mean + point.deviation],
  },
  { id: "range", name: "min to max", ends: (point) => [point.lowest, point.highest] },
  { id: "none", name: "none" },
];

/** No score is below 0, nor an accuracy above its ceiling, whatever the deviation. */
function bandAt(point, chart) {
  if (point.count < 2 || !chart.band.ends) return [point.mean, point.mean];
  const [low, high] = chart.band.ends(point);
  return [Math.max(low, 0), Math.min(high, chart.y.ceiling ?? Infinity)];
}

/** Lines take turns, from 0 to 1, at having a marker, so that one under another still shows. */
function markedOf(points, turn) {
  const stride = points.length > MOST_MARKERS ? Math.ceil(points.length / 7) : 1;
  return points.filter((_, i) => (points.length - 1 - i) % stride === Math.floor(turn * stride));
}

function drawSeries({ points, place }, turn, chart, at, theme) {
  const pen = penOf(place, theme);
  const centre = (point) => at(point.x, point.mean);
  const through = (places) => `M${places.map(([x, y]) => pathPoint(x, y)).join("L")}`;

  const banded = chart.band.ends ? points.filter((point) => point.count > 1) : [];
  const edge = (side) => banded.map((point) => at(point.x, bandAt(point, chart)[side]));
  const outline = `${through([...edge(0), ...edge(1).reverse()])}z`;
  const bar = banded.length === 1 && { stroke: pen.colour, "stroke-width": 8 };

  const whole = points.filter((point) => point.count === points[0].count);
  const tail = points.slice(whole.length - 1);

  return {
    band:
      banded.length > 0 &&
      svg("path", { class: "band", d: outline, fill: pen.colour, opacity: 0.17, ...bar }),
    line: [
      stroke(through(whole.map(centre)), pen, { class: "line" }),
      tail.length > 1 && stroke(through(tail.map(centre)), pen, { class: "tail", opacity: 0.45 }),
      markers(markedOf(whole, turn).map(centre), pen),
    ],
  };
}

function drawAxes(chart, axes, box, theme) {
  const { left, top, width, height } = box;
  const bottom = top + height;
  const across = ({ value }) => left + width * axes.x.share(value);
  const up = ({ value }) => bottom - height * axes.y.share(value);

  const grid = axes.y.ticks.map((tick) => `M${pathPoint(left, up(tick))}h${width}`);
  const frame = [
    `M${pathPoint(left, top)}v${height}h${width}`,
    ...axes.x.ticks.map((tick) => `M${pathPoint(across(tick), bottom)}v4`),
    ...axes.y.ticks.map((tick) => `M${pathPoint(left, up(tick))}h-4`),
  ];
  return [
    svg("path", { d: grid.join(""), stroke: theme.grid, fill: "none" }),
    svg("path", { d: frame.join(""), stroke: theme.axis, fill: "none" }),
    svg(
      "g",
      { class: "x" },
      axes.x.ticks.map((tick) => label(tick.label, across(tick), bottom + 15, "middle")),
    ),
    svg(
      "g",
      { class: "y" },
      axes.y.ticks.map((tick) => label(tick.label, left - 8, up(tick), "end")),
    ),
    label(chart.x.title, left + width / 2, bottom + 35, "middle"),
    turnedLabel(chart.y.title, left - box.margin + 10, top + height / 2, "middle"),
  ];
}

function pointText(point, chart) {
  const show = chart.y.show ?? digits;
  if (point.lowest === point.highest) return show(point.mean);
  if (chart.band.id === "range") {
    const range = `${show(point.lowest)} to ${show(point.highest)}`;
    return `${show(point.mean)} (${range}, n = ${point.count})`;
  }
  return `${show(point.mean)} ± ${show(point.deviation, 2)} (n = ${point.count})`;
}

/** A stop for the pointer or the arrow keys at each x, with the values that lie there. */
function stopsOf(panel, chart, axes, box, theme) {
  const byX = panel.series.map(({ points }) => new Map(points.map((point) => [point.x, point])));
  return distinct(byX.flatMap((points) => [...points.keys()]))
    .sort((a, b) => a - b)
    .map((x) => ({
      x: box.left + box.width * axes.x.share(x),
      top: box.top,
      height: box.height,
      title: `${chart.x.title}: ${digits(x, chart.x.whole ? 9 : 3)}`,
      rows: () =>
        panel.series.flatMap(({ name, place }, i) =>
          byX[i].has(x)
            ? { name, pen: penOf(place, theme), value: pointText(byX[i].get(x), chart) }
            : [],
        ),
    }));
}

/** So that a saved figure says by itself what its bands and faint lines are. */
function remarksOn(series, chart) {
  const counts = series.map(({ points }) => points[0].count);
  const varies = ({ points }) => points.some((point) => point.lowest < point.highest);
  const thins = series.some(({ points }) => points.at(-1).count < points[0].count);
  if (!thins && !series.some(varies)) return [];

  const seeds = distinct([least(counts), most(counts)]).join(" to ");
  const band = chart.band.ends ? `; band: ${chart.band.name}` : "";
  return [`Mean of ${seeds} seeds${band}`, ...(thins ? ["Faint: fewer seeds got this far"] : [])];
}

/** It moves out over the margin before it is cut. Bold type is up to an eighth wider. */
function drawTitle(title, box) {
  const text = fitted(title, (box.margin + box.width) / 1.125);
  const left = Math.min(box.left, box.left + box.width - 1.125 * widthOf(text));
  return label(text, left, box.top - 18, "start", { "font-weight": "bold" });
}

function drawPanel(panel, chart, axes, box, theme) {
  const at = (x, y) => [
    box.left + box.width * axes.x.share(x),
    box.top + box.height * (1 - axes.y.share(y)),
  ];
  const drawn = panel.series.map((series, i) =>
    drawSeries(series, i / panel.series.length, chart, at, theme),
  );
  return svg(
    "g",
    { class: "panel" },
    panel.title && drawTitle(panel.title, box),
    drawAxes(chart, axes, box, theme),
    drawn.map(({ band }) => band),
    drawn.map(({ line }) => line),
  );
}

export function drawChart(chart, width, theme) {
  const { panels } = chart;
  const series = panels.flatMap((panel) => panel.series);
  const points = series.flatMap((one) => one.points);

  const columns = width >= panels.length * NARROWEST_PANEL ? panels.length : 1;
  const cell = Math.floor(width / columns);
  const height = Math.round(Math.min(Math.max(cell * 0.52, 190), 300));
  const y = axisOver(
    points.flatMap((point) => bandAt(point, chart)),
    height / 36,
    chart.y,
  );
  const margin = Math.ceil(most(y.ticks.map((tick) => widthOf(tick.label)))) + 34;
  const overhang = widthOf(digits(most(points.map((point) => point.x)))) / 2;
  const inner = cell - margin - Math.max(Math.ceil(overhang) + 2, 20);
  const x = axisOver(
    points.map((point) => point.x),
    inner / 55,
    { tight: true, ...chart.x },
  );

  const above = panels[0].title ? 32 : 12;
  const row = above + height + 50;
  const boxes = panels.map((_, i) => ({
    left: (i % columns) * cell + margin,
    top: Math.floor(i / columns) * row + above,
    width: inner,
    height,
    margin,
  }));

  const entries = [...new Map(series.map(({ place, name }) => [place, name]))]
    .sort(([a], [b]) => a - b)
    .map(([place, name]) => ({ name, pen: penOf(place, theme) }))
    .concat(remarksOn(series, chart).map((name) => ({ name })));
  const indent = width < 450 ? 2 : margin;
  const key = legend(entries, indent, (row * panels.length) / columns, width - indent - 4, theme);

  const drawn = panels.map((panel, i) => drawPanel(panel, chart, { x, y }, boxes[i], theme));
  return {
    image: canvas(width, key.bottom + 4, theme, [drawn, svg("g", { class: "legend" }, key.nodes)]),
    stops: panels.flatMap((panel, i) => stopsOf(panel, chart, { x, y }, boxes[i], theme)),
  };
}
