// The page: draws the runs that it came with, and if it is served, those that come later.

import { Card } from "./card.js";
import { BANDS } from "./chart.js";
import { DARK, LIGHT } from "./drawing.js";
import { choices, chosen, html, menu, plain, refill } from "./elements.js";
import { FIGURES, MEASURES, X_AXES } from "./figures.js";
import { groupRuns } from "./groups.js";
import { amount, distinct, most } from "./numbers.js";
import { resultsTable, runsTable } from "./tables.js";

const TICKED_AT_FIRST = 12;
const ASK_INTERVAL_MS = 1000;

const byId = (id) => document.getElementById(id);
const data = JSON.parse(byId("data").textContent);
const darkness = matchMedia("(prefers-color-scheme: dark)");
const cards = FIGURES.map((figure) => new Card(figure));

let report;

function take(runs) {
  for (const { rounds } of runs) {
    const rest = (i) => rounds.bytes_down[i] + (rounds.bytes_peer?.[i] ?? 0);
    if (rounds.round) rounds.bytes = rounds.bytes_up.map((up, i) => up + rest(i));
  }
  report = { runs, ...groupRuns(runs) };
  draw();
}

function drawHeader({ runs, groups }) {
  const names = distinct(runs.map(({ facts }) => facts.name));
  const title = names.length === 1 && names[0] ? `${names[0]}: fedmeme report` : "fedmeme report";
  document.title = plain(title);
  refill(byId("title"), title);
  refill(byId("counts"), `${amount(runs.length, "run")} in ${amount(groups.length, "setting")}.`);
  refill(byId("build"), `fedmeme ${data.build}`);
}

function drawTables({ groups, shared }, ticked, theme) {
  refill(byId("results"), resultsTable(groups, ticked, theme));
  refill(
    byId("results-note"),
    "The scores after the last round, as the mean ± the sample standard deviation over the " +
      "seeds that have finished, or if none has, over all so far. The figures show the ticked " +
      `settings: ${ticked.length} of ${groups.length}.`,
  );
  refill(byId("runs"), runsTable(groups));
  refill(
    byId("shared"),
    shared.map(([key, text]) => [html("dt", {}, key), html("dd", {}, text)]),
  );
}

/** The rounds that curves can start from, for when the first ones dwarf what follows. */
function startsBefore(last) {
  const starts = [];
  for (let power = 1; power < last; power *= 10) starts.push(power, 2 * power, 5 * power);
  return starts.filter((round) => round < last).map((round) => ({ id: `${round}`, name: round }));
}

function drawFigures(groups, theme) {
  const columns = distinct(
    groups.flatMap(({ runs }) => runs.flatMap(({ rounds }) => Object.keys(rounds))),
  );
  const measures = MEASURES.filter(({ id }) => columns.some((column) => column.endsWith(`_${id}`)));
  const axes = X_AXES.filter(({ id }) => columns.includes(id));
  const bands = groups.some(({ runs }) => runs.length > 1) ? BANDS : [];
  const starts = startsBefore(
    most(groups.flatMap(({ runs }) => runs.map(({ facts }) => facts.rounds))),
  );
  refill(
    byId("controls"),
    menu("measure", "Measure", measures),
    menu("x", "Against", axes),
    menu("from", "From round", starts),
    menu("band", "Band over seeds", bands),
  );

  const view = {
    groups,
    measure: chosen("measure", measures) ?? MEASURES[0],
    x: chosen("x", axes) ?? X_AXES[0],
    from: Number(chosen("from", starts)?.id ?? 1),
    band: chosen("band", BANDS),
  };
  for (const [i, card] of cards.entries()) card.show(FIGURES[i].make(view), theme);
  byId("no-figures").hidden = columns.length > 0;
}

function draw() {
  const theme = darkness.matches ? DARK : LIGHT;
  const ticked = report.groups.filter(
    ({ id, place }) => choices.get(`show-${id}`) ?? place < TICKED_AT_FIRST,
  );

  byId("empty").hidden = report.runs.length > 0;
  document.querySelector("main").hidden = report.runs.length === 0;
  drawHeader(report);
  drawTables(report, ticked, theme);
  drawFigures(ticked, theme);
}

async function ask(path) {
  const response = await fetch(path, { signal: AbortSignal.timeout(30_000) });
  if (!response.ok) throw new Error(response.statusText);
  return response;
}

async function catchUp() {
  let runs;
  try {
    const version = await (await ask("version")).text();
    if (version !== data.version) runs = await (await ask("runs.json")).json();
    data.version = version;
    refill(byId("live"), "Live.");
  } catch {
    refill(
      byId("live"),
      html("span", { class: "bad" }, "The server does not answer; trying again."),
    );
  }
  if (runs) take(runs);
}

async function stayLive() {
  for (;;) {
    if (!document.hidden) await catchUp();
    await new Promise((resolve) => setTimeout(resolve, ASK_INTERVAL_MS));
  }
}

byId("figures").append(...cards.map((card) => card.element));
take(data.runs);

document.addEventListener("change", ({ target }) => {
  choices.set(target.id, target.type === "checkbox" ? target.checked : target.value);
  draw();
});
darkness.addEventListener("change", draw);

// Drawing changes the height too, and that must not ask for another drawing.
let drawnWidth = 0;
new ResizeObserver(([{ contentRect }]) => {
  if (contentRect.width !== drawnWidth) requestAnimationFrame(draw);
  drawnWidth = contentRect.width;
}).observe(byId("figures"));

if (data.version) stayLive();
