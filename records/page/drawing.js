// What all figures are drawn with. Styles are attributes, so a saved SVG needs nothing of the page.

import { plain, svg } from "./elements.js";

// The lines have Okabe and Ito's colours, which stay apart under colour blindness.
export const LIGHT = {
  paper: "#ffffff",
  ink: "#1b1f24",
  axis: "#59636e",
  grid: "#e6e8eb",
  lines: ["#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#333333"],
  heat: ["#f1f6fb", "#6baed6", "#08306b"],
};

export const DARK = {
  paper: "#191d23",
  ink: "#e6e9ed",
  axis: "#9aa4b0",
  grid: "#2b3139",
  lines: ["#56b4e9", "#f07f3c", "#2cc49a", "#e09ac3", "#f0e442", "#8f9bff", "#d0d4da"],
  heat: ["#1f2730", "#2f7fb8", "#d5ecff"],
};

const FONT = "Helvetica, Arial, sans-serif";
const FONT_SIZE = 13;
const LINE_HEIGHT = 20;
const SWATCH_WIDTH = 28;

// Shapes and dashes tell lines apart in grey too, and let a line show under one that it equals.
const DASHES = [undefined, "9 4", "2 3", "8 3 2 3", "4 5", "14 6"];
const SHAPES = [
  "m-3 0a3 3 0 1 0 6 0a3 3 0 1 0-6 0",
  "m-2.7-2.7h5.4v5.4h-5.4z",
  "m0-3.8l3.6 6.2h-7.2z",
  "m0-3.8l3.8 3.8-3.8 3.8-3.8-3.8z",
  "m0 3.8l3.6-6.2h-7.2z",
];

export function penOf(place, theme) {
  return {
    colour: theme.lines[place % theme.lines.length],
    dash: DASHES[place % DASHES.length],
    shape: SHAPES[place % SHAPES.length],
  };
}

export const pathPoint = (x, y) => `${+x.toFixed(2)} ${+y.toFixed(2)}`;

export function stroke(d, pen, attributes = {}) {
  return svg("path", {
    d,
    fill: "none",
    stroke: pen.colour,
    "stroke-width": 1.8,
    "stroke-linejoin": "round",
    "stroke-dasharray": pen.dash,
    ...attributes,
  });
}

/** `places` are [x, y]. */
export function markers(places, pen) {
  const d = places.map(([x, y]) => `M${pathPoint(x, y)}${pen.shape}`).join("");
  return svg("path", { d, fill: pen.colour });
}

function sample(x, y, pen) {
  return [
    stroke(`M${pathPoint(x, y)}h${SWATCH_WIDTH}`, pen),
    markers([[x + SWATCH_WIDTH / 2, y]], pen),
  ];
}

export function swatch(pen) {
  return svg("svg", { width: SWATCH_WIDTH, height: 12, "aria-hidden": "true" }, sample(0, 6, pen));
}

const ruler = document.createElement("canvas").getContext("2d");
ruler.font = `${FONT_SIZE}px ${FONT}`;

export const widthOf = (text) => ruler.measureText(plain(text)).width;

/** Loses its middle if it must, since names that are alike mostly differ at their ends. */
export function fitted(text, width) {
  const letters = [...text];
  let result = text;
  for (let kept = Math.min(letters.length, 400) >> 1; kept > 0 && widthOf(result) > width; kept--) {
    result = [...letters.slice(0, kept), "…", ...letters.slice(-kept)].join("");
  }
  return result;
}

/** Centred on `y`. Programs that read SVG do not agree on dominant-baseline. */
export function label(text, x, y, anchor, attributes = {}) {
  return svg("text", { x, y: y + 0.35 * FONT_SIZE, "text-anchor": anchor, ...attributes }, text);
}

export function turnedLabel(text, x, y, anchor) {
  return label(text, 0, 0, anchor, { transform: `translate(${pathPoint(x, y)}) rotate(-90)` });
}

/** Rows of `entries`, each a `name` with a `pen` or a faint remark without, from `top` down. */
export function legend(entries, left, top, width, theme) {
  const nodes = [];
  let x = 0;
  let y = top + LINE_HEIGHT / 2;
  for (const { name, pen } of entries) {
    const indent = pen ? SWATCH_WIDTH + 6 : 0;
    const text = fitted(name, width - indent);
    const length = indent + widthOf(text);
    if (x > 0 && x + length > width) [x, y] = [0, y + LINE_HEIGHT];

    if (pen) nodes.push(sample(left + x, y, pen));
    nodes.push(label(text, left + x + indent, y, "start", { fill: pen ? undefined : theme.axis }));
    x += length + 18;
  }
  return { nodes, bottom: y + LINE_HEIGHT / 2 };
}

export function canvas(width, height, theme, children) {
  const size = { width, height: Math.ceil(height) };
  return svg(
    "svg",
    {
      ...size,
      viewBox: `0 0 ${size.width} ${size.height}`,
      "font-family": FONT,
      "font-size": FONT_SIZE,
      fill: theme.ink,
    },
    svg("rect", { ...size, fill: theme.paper }),
    children,
  );
}
