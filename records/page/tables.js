// The table of results by setting, and the table of runs.

import { penOf, swatch } from "./drawing.js";
import { html } from "./elements.js";
import { BYTE_UNITS, digits, inUnits, isNumber, statistics, TIME_UNITS } from "./numbers.js";

const latest = (run, column) => run.rounds[column]?.at(-1);
const percent = (share) => (100 * share).toFixed(2);

/** Each yields a run's number, and shows one. A run has its final scores only once it stops. */
function scoreColumns(measure, unit, show) {
  return [
    {
      title: `Own models,\u00a0${unit}`,
      of: (run) => run.facts[`local_${measure}`] ?? latest(run, `own_holdout_${measure}`),
    },
    { title: `Global model,\u00a0${unit}`, of: (run) => latest(run, `global_${measure}`) },
  ].map((column) => ({ ...column, show, varies: true }));
}

const SCORE_COLUMNS = [
  ...scoreColumns("accuracy", "%", percent),
  ...scoreColumns("auc", "AUC", digits),
  ...scoreColumns("rmse", "RMSE", digits),
  ...scoreColumns("ndcg", "NDCG", digits),
  { title: "Epsilon", of: (run) => run.facts.epsilon, show: digits },
  { title: "Staleness", of: (run) => latest(run, "staleness"), show: digits },
  { title: "Distance", of: (run) => latest(run, "distance"), show: digits, varies: true },
  { title: "Rejected updates", of: (run) => run.facts.rejections || undefined, show: digits },
];

const COST_COLUMNS = [
  {
    title: "Traffic",
    of: (run) => latest(run, "bytes"),
    show: (bytes) => inUnits(bytes, BYTE_UNITS),
  },
  ...[
    ["Virtual time", "virtual_seconds"],
    ["Wall time", "seconds"],
  ].map(([title, column]) => ({
    title,
    of: (run) => latest(run, column),
    show: (seconds) => inUnits(seconds, TIME_UNITS),
  })),
];

/** Nothing if none of `runs` has the number. */
function meanOver(runs, { of, show, varies }) {
  const { count, mean, deviation } = statistics(runs.map(of).filter(isNumber));
  if (count === 0) return undefined;

  const spread = varies && count > 1 ? ` ± ${show(deviation, 2)}` : "";
  const fewer = count < runs.length ? ` (n = ${count})` : "";
  return [show(mean), html("span", { class: "faint" }, spread, fewer)];
}

/** `columns` are [title, class, the cell of an item]. Those that stay empty are left out. */
function table(items, columns) {
  const used = columns
    .map(([title, style, cellOf]) => ({ title, style, cells: items.map(cellOf) }))
    .filter(({ cells }) => cells.some((cell) => cell !== undefined));
  const row = (_, i) =>
    html(
      "tr",
      {},
      used.map(({ style, cells }) => html("td", { class: style }, cells[i] ?? "–")),
    );
  const titles = used.map(({ title, style }) => html("th", { class: style, scope: "col" }, title));
  return [html("thead", {}, html("tr", {}, titles)), html("tbody", {}, items.map(row))];
}

const numberColumns = (columns, runsOf) =>
  columns.map((column) => [column.title, "number", (item) => meanOver(runsOf(item), column)]);

const isFinished = (run) => run.facts.status === "finished";

/** A run that stopped short would drag the mean of the finished ones. */
const countedRuns = ({ runs }) => (runs.some(isFinished) ? runs.filter(isFinished) : runs);

function statusText(status, text) {
  return html("span", { class: status === "failed" && "bad" }, text);
}

function seedsCell({ runs }) {
  return ["finished", "running", "interrupted", "failed"]
    .map((status) => [status, runs.filter(({ facts }) => facts.status === status).length])
    .filter(([, count]) => count > 0)
    .map(([status, count], i) => [i > 0 && ", ", statusText(status, `${count} ${status}`)]);
}

function roundsCell(group) {
  const rounds = countedRuns(group).map(({ facts }) => facts.rounds);
  const { lowest, highest } = statistics(rounds);
  return lowest === highest ? digits(lowest, 9) : `${digits(lowest, 9)} to ${digits(highest, 9)}`;
}

export function resultsTable(groups, ticked, theme) {
  const settingCell = (group) => [
    html(
      "label",
      { class: "setting" },
      html("input", { type: "checkbox", id: `show-${group.id}`, checked: ticked.includes(group) }),
      swatch(penOf(group.place, theme)),
      html("span", {}, group.name),
    ),
    group.rest.length > 0 && html("div", { class: "faint" }, group.rest.join(", ")),
  ];
  return table(groups, [
    ["Setting", "prose", settingCell],
    ...numberColumns(SCORE_COLUMNS, countedRuns),
    ["Seeds", false, seedsCell],
    ["Rounds", "number", roundsCell],
    ...numberColumns(COST_COLUMNS, countedRuns),
  ]);
}

export function runsTable(groups) {
  const items = groups
    .flatMap((group) => group.all.map((run) => ({ ...run.facts, group, whole: run })))
    .sort((a, b) => a.run - b.run);

  const settingCell = ({ group, whole }) => [
    group.name,
    !group.runs.includes(whole) &&
      html("div", { class: "faint" }, "left out: its seed was run twice"),
  ];
  const remark = (text, style) => text && html("div", { class: style }, text);
  return table(items, [
    ["Run", "number", ({ run }) => run],
    [
      "Name",
      "prose",
      ({ name, tags, note, error }) => [
        name,
        remark(tags, "faint"),
        remark(note, "faint"),
        remark(error, "bad"),
      ],
    ],
    ["Setting", "prose", settingCell],
    ["Seed", "number", ({ seed }) => seed],
    ["Status", false, ({ status }) => statusText(status, status)],
    ["Rounds", "number", ({ rounds }) => digits(rounds, 9)],
    ...numberColumns(SCORE_COLUMNS, ({ whole }) => [whole]),
    ["Started (UTC)", false, (facts) => `${facts.started_at}`.slice(0, 16)],
  ]);
}
