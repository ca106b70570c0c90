// A figure on the page: its drawing, the values under the pointer or the arrow keys, and saving it.

import { LIGHT, swatch } from "./drawing.js";
import { html, refill, svg } from "./elements.js";

// Pixels. At a column's or a page's width in a paper, the text is then about 7 points.
const SAVED_WIDTH = 460;

const clamp = (value, low, high) => Math.max(Math.min(value, high), low);

/** Stays on the page through every redrawing, so that the focus and the scrolling do too. */
export class Card {
  constructor({ id, title, wide }) {
    this.id = id;
    this.title = title;
    this.menu = html("span");
    this.image = svg("svg");
    this.rule = html("div", { class: "rule", hidden: true });
    this.tip = html("div", { class: "tip", role: "status", hidden: true });
    this.caption = html("figcaption", { class: "note" });

    const hint = `${title}. The arrow keys read out values.`;
    const focusable = { class: "plot", tabindex: 0, role: "group", "aria-label": hint };
    this.plot = html("div", focusable, this.image, this.rule, this.tip);
    this.plot.addEventListener("pointermove", (event) => this.follow(event));
    this.plot.addEventListener("pointerdown", (event) => this.follow(event));
    this.plot.addEventListener("keydown", (event) => this.step(event));
    this.plot.addEventListener("blur", () => this.point(undefined));
    this.plot.addEventListener("pointerleave", ({ pointerType }) => {
      if (pointerType !== "touch") this.point(undefined);
    });

    const button = html("button", { "aria-label": `Save SVG of ${title}` }, "Save SVG");
    button.addEventListener("click", () => this.save());

    const controls = html("div", { class: "controls" }, this.menu, button);
    const heading = html("div", { class: "heading" }, html("h3", {}, title), controls);
    this.element = html("figure", { id, class: wide && "wide" }, heading, this.plot, this.caption);
  }

  /** Without a `figure` the card is hidden. */
  show(figure, theme) {
    this.figure = figure;
    this.element.hidden = !figure;
    if (!figure) return;

    const { image, stops } = figure.draw(Math.max(this.plot.clientWidth, 240), theme);
    image.setAttribute("aria-hidden", "true");
    this.image.replaceWith(image);
    this.image = image;
    refill(this.menu, figure.menu);
    refill(this.caption, figure.caption);

    // A new round moves the stops, and the reader stays with the same one.
    const same = ({ title, top }) => title === this.stop?.title && top === this.stop.top;
    const twin = this.stops?.filter(same).indexOf(this.stop);
    this.stops = stops;
    this.point(stops.filter(same)[twin]);
  }

  point(stop) {
    this.stop = stop;
    this.rule.hidden = this.tip.hidden = !stop;
    if (!stop) return;

    const rows = stop
      .rows()
      .map(({ name, pen, value }) =>
        html("div", {}, pen && swatch(pen), html("span", {}, name), html("b", {}, value)),
      );
    refill(this.tip, html("strong", {}, stop.title), rows);

    const room = this.plot.clientWidth - this.tip.offsetWidth;
    const beside = stop.x + 14 <= room ? stop.x + 14 : stop.x - 14 - this.tip.offsetWidth;
    const top = beside < 0 ? stop.top + stop.height + 4 : stop.top;
    Object.assign(this.tip.style, { left: `${clamp(beside, 0, room)}px`, top: `${top}px` });
    Object.assign(this.rule.style, {
      left: `${stop.x}px`,
      top: `${stop.top}px`,
      height: `${stop.height}px`,
    });
  }

  follow({ clientX, clientY }) {
    const { left, top } = this.plot.getBoundingClientRect();
    const [x, y] = [clientX - left, clientY - top];
    const level = this.stops.filter((stop) => y >= stop.top && y < stop.top + stop.height);
    const nearer = (a, b) => (Math.abs(b.x - x) < Math.abs(a.x - x) ? b : a);
    this.point(level.reduce(nearer, level[0]));
  }

  step(event) {
    const now = this.stops.indexOf(this.stop);
    const last = this.stops.length - 1;
    const next = { ArrowRight: now + 1, ArrowLeft: now < 0 ? last : now - 1, Home: 0, End: last };
    if (event.key === "Escape") this.point(undefined);
    if (!(event.key in next) || event.altKey) return;

    event.preventDefault();
    this.point(this.stops[clamp(next[event.key], 0, last)]);
  }

  /** Drawn anew, so that it is the same whatever the window and its colours. */
  save() {
    const { image } = this.figure.draw(SAVED_WIDTH * (this.figure.panels ?? 1), LIGHT);
    image.prepend(svg("title", {}, this.title), svg("desc", {}, this.figure.caption));

    const text = `${new XMLSerializer().serializeToString(image)}\n`;
    const href = URL.createObjectURL(new Blob([text], { type: "image/svg+xml" }));
    html("a", { href, download: `${this.id}.svg` }).click();
    setTimeout(() => URL.revokeObjectURL(href), 60_000);
  }
}
