// The rows that nodes hold: a heat map with a line for each class, or without classes, bars.
//
// A map is {title, nodes, classes, cells}: two lists of names, and cells[node][class].

import { canvas, fitted, label, pathPoint, turnedLabel, widthOf } from "./drawing.js";
import { svg } from "./elements.js";
import { amount, axisOver, digits, most, roundStep, sum } from "./numbers.js";

const TEXT_HEIGHT = 15;
const BARS_HEIGHT = 240;
const SCALE_STEPS = 24;

function shade(share, theme) {
  const along = share * (theme.heat.length - 1);
  const first = Math.min(Math.floor(along), theme.heat.length - 2);
  const channel = (colour, i) => Number.parseInt(colour.slice(1 + 2 * i, 3 + 2 * i), 16);
  const mixed = [0, 1, 2].map((i) => {
    const [from, to] = [channel(theme.heat[first], i), channel(theme.heat[first + 1], i)];
    return Math.round(from + (to - from) * (along - first));
  });
  return `rgb(${mixed})`;
}

function drawCells(map, box, fullest, theme) {
  const { across, down } = box;
  const numbered = across >= widthOf(`${fullest}`) + 4 && down >= TEXT_HEIGHT;
  const gap = Math.min(across, down) > 8 ? 1 : 0;

  return map.cells.map((column, node) =>
    column.map((rows, place) => {
      const [x, y] = [box.left + node * across, box.top + place * down];
      const size = { width: across - gap, height: down - gap };
      const ink = { fill: rows > 0.62 * fullest ? theme.paper : theme.ink, "font-size": 11 };
      return (
        rows > 0 && [
          svg("rect", { x, y, ...size, fill: shade(rows / fullest, theme) }),
          numbered && label(rows, x + size.width / 2, y + size.height / 2 - 0.5, "middle", ink),
        ]
      );
    }),
  );
}

function drawScale(left, top, fullest, theme) {
  const start = left + widthOf("Rows: 0") + 6;
  const steps = Array.from({ length: SCALE_STEPS }, (_, i) =>
    svg("rect", {
      x: start + 5 * i,
      y: top,
      width: 5,
      height: 10,
      fill: shade(i / (SCALE_STEPS - 1), theme),
    }),
  );
  return [
    label("Rows: 0", left, top + 5, "start"),
    svg("g", { "shape-rendering": "crispEdges" }, steps),
    label(digits(fullest, 7), start + 5 * SCALE_STEPS + 6, top + 5, "start"),
  ];
}

/** Numbers stand upright, and are thinned out. Names are turned if they must be. */
function drawNodeNames(map, box, bottom) {
  const names = map.nodes.map((name) => fitted(name, 110));
  const widest = most(names.map(widthOf));
  const turned = widest + 6 > box.across && names.some((name) => !/^\d+$/.test(name));
  const stride = Math.max(roundStep((turned ? TEXT_HEIGHT : widest + 6) / box.across, 1), 1);

  const nodes = names.map((name, i) => {
    const x = box.left + (i + 0.5) * box.across;
    if ((i + 1) % stride !== 0 && names.length >= stride) return false;
    return turned ? turnedLabel(name, x, bottom + 6, "end") : label(name, x, bottom + 12, "middle");
  });
  return { nodes, bottom: bottom + 6 + (turned ? widest : TEXT_HEIGHT) };
}

function stopsOfCells(map, box) {
  return map.cells.flatMap((column, node) =>
    column.map((rows, place) => ({
      x: box.left + (node + 0.5) * box.across,
      top: box.top + place * box.down,
      height: box.down,
      title: `Node ${map.nodes[node]}: ${amount(sum(column), "row")}`,
      rows: () => [{ name: map.classes[place], value: amount(rows, "row") }],
    })),
  );
}

function drawHeatMap(map, width, theme) {
  const names = map.classes.map((name) => fitted(name, width / 4));
  const left = Math.ceil(most(names.map(widthOf))) + 32;
  const box = {
    left,
    top: 8,
    across: Math.min((width - left - 14) / map.nodes.length, 90),
    down: Math.min(Math.max(270 / names.length, 4), 44),
  };
  const [wide, high] = [box.across * map.nodes.length, box.down * names.length];
  const fullest = Math.max(most(map.cells.flat()), 1);
  const stride = Math.ceil(TEXT_HEIGHT / box.down);
  const below = drawNodeNames(map, box, box.top + high);

  const image = canvas(width, below.bottom + 52, theme, [
    svg(
      "g",
      { class: "cells", "shape-rendering": "crispEdges" },
      drawCells(map, box, fullest, theme),
    ),
    svg("rect", {
      x: left - 1,
      y: box.top - 1,
      width: wide + 1,
      height: high + 1,
      fill: "none",
      stroke: theme.axis,
    }),
    names.map(
      (name, i) => i % stride === 0 && label(name, left - 8, box.top + (i + 0.5) * box.down, "end"),
    ),
    turnedLabel("Class", 10, box.top + high / 2, "middle"),
    below.nodes,
    label(map.title, left + wide / 2, below.bottom + 12, "middle"),
    drawScale(Math.min(left, width - 240), below.bottom + 34, fullest, theme),
  ]);
  return { image, stops: stopsOfCells(map, box) };
}

function drawBars(map, width, theme) {
  const rows = map.cells.flat();
  const axis = axisOver(rows, BARS_HEIGHT / 36, { whole: true, includes: [0] });
  const left = Math.ceil(most(axis.ticks.map((tick) => widthOf(tick.label)))) + 34;
  const across = Math.min((width - left - 14) / rows.length, 90);
  const box = { left, top: 12, across, down: BARS_HEIGHT };
  const [wide, bottom] = [across * rows.length, box.top + BARS_HEIGHT];
  const up = (value) => bottom - BARS_HEIGHT * axis.share(value);
  const below = drawNodeNames(map, box, bottom);

  const grid = axis.ticks.map(({ value }) => `M${pathPoint(left, up(value))}h${wide}`);
  const frame = `M${pathPoint(left, box.top)}V${bottom}h${wide}`;
  const bars = rows.map((count, node) => {
    const size = { width: 0.8 * across, height: bottom - up(count) };
    return svg("rect", { x: left + (node + 0.1) * across, y: up(count), ...size });
  });
  const image = canvas(width, below.bottom + 24, theme, [
    svg("path", { d: grid.join(""), stroke: theme.grid, fill: "none" }),
    svg("g", { class: "bars", fill: theme.lines[0] }, bars),
    svg("path", { d: frame, stroke: theme.axis, fill: "none" }),
    axis.ticks.map((tick) => label(tick.label, left - 8, up(tick.value), "end")),
    turnedLabel("Rows", 10, box.top + BARS_HEIGHT / 2, "middle"),
    below.nodes,
    label(map.title, left + wide / 2, below.bottom + 12, "middle"),
  ]);
  return { image, stops: stopsOfCells(map, box) };
}

export function drawPartition(map, width, theme) {
  return (map.classes.length > 1 ? drawHeatMap : drawBars)(map, width, theme);
}
