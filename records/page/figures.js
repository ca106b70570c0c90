// Which figures there are, and what each one shows.
//
// A view is {groups, measure, x, from, band}: the ticked groups and the reader's choices. From it
// each figure makes {caption, draw, menu}, or nothing if it has nothing to show.

import { drawChart } from "./chart.js";
import { chosen, menu } from "./elements.js";
import { curveOf, parsed, spreadOf } from "./groups.js";
import { BYTE_UNITS, digits, least, most, TIME_UNITS, unitFor } from "./numbers.js";
import { drawPartition } from "./partition.js";

export const MEASURES = [
  {
    id: "accuracy",
    name: "Accuracy",
    units: [["%", 0.01]],
    ceiling: 100,
    show: (value) => value.toFixed(2),
  },
  { id: "auc", name: "AUC", ceiling: 1, show: digits },
  { id: "rmse", name: "RMSE", mayBeLogarithmic: true, show: digits },
  { id: "ndcg", name: "NDCG", ceiling: 1, show: digits },
  { id: "loss", name: "Loss", mayBeLogarithmic: true, show: digits },
];

export const X_AXES = [
  { id: "round", name: "Round", whole: true },
  { id: "seconds", name: "Wall time", units: TIME_UNITS, includes: [0] },
  { id: "virtual_seconds", name: "Virtual time", units: TIME_UNITS, includes: [0] },
  { id: "bytes", name: "Traffic", units: BYTE_UNITS, includes: [0] },
  { id: "epsilon", name: "Epsilon", includes: [0] },
];

const OWN = { id: "own_holdout", name: "Nodes' own models, on their holdouts" };
const GLOBAL = { id: "global", name: "Global model, on the test set" };

const MODELS = [
  { id: "own_holdout", name: "local, on holdouts" },
  { id: "meme_holdout", name: "meme, on holdouts" },
  { id: "global", name: "global, on the test set" },
  { id: "own_test", name: "local, on the test set" },
  { id: "meme_test", name: "meme, on the test set" },
];

const spansFar = (values) => most(values) > 50 * least(values.filter((value) => value > 0));

/** `quantity` as an axis for `values`, with the `size` of the unit that suits them. */
function axisOf(quantity, values) {
  const [unit, size] = quantity.units ? unitFor(most(values), quantity.units) : ["", 1];

  // One model that diverges would otherwise flatten all the others.
  const logarithmic = quantity.mayBeLogarithmic && spansFar(values);

  const suffix = logarithmic ? "log scale" : unit;
  const title = suffix ? `${quantity.name} (${suffix})` : quantity.name;
  return { ...quantity, title, size, logarithmic };
}

function inAxisUnits(point, x, y) {
  const scaled = ["mean", "deviation", "lowest", "highest"].map((key) => [
    key,
    point[key] / y.size,
  ]);
  return { x: point.x / x.size, count: point.count, ...Object.fromEntries(scaled) };
}

const withPoints = (series) => series.filter(({ points }) => points.length > 0);

/** Leaves out the series and panels that are empty. */
function lineFigure(caption, xQuantity, yQuantity, band, panels) {
  const points = panels.flatMap(({ series }) => series.flatMap((one) => one.points));
  if (points.length === 0) return undefined;

  const x = axisOf(
    xQuantity,
    points.map((point) => point.x),
  );
  const y = axisOf(
    yQuantity,
    points.map((point) => point.mean),
  );
  const scale = (one) => ({ ...one, points: one.points.map((point) => inAxisUnits(point, x, y)) });
  const kept = panels
    .map(({ title, series }) => ({ title, series: withPoints(series).map(scale) }))
    .filter(({ series }) => series.length > 0);

  return {
    caption,
    panels: kept.length,
    draw: (width, theme) => drawChart({ x, y, band, panels: kept }, width, theme),
  };
}

const byGroup = (view, pointsOf) =>
  view.groups.map(({ name, place, runs }) => ({ name, place, points: pointsOf(runs) }));

const curveIn = (view, runs, column) =>
  curveOf(runs, view.x.id, column).filter(({ round }) => round >= view.from);

const hasColumn = (group, column) => group.runs.some(({ rounds }) => rounds[column]);

function scores(view) {
  const column = ({ id }) => `${id}_${view.measure.id}`;
  const present = [OWN, GLOBAL].filter((kind) =>
    view.groups.some((group) => hasColumn(group, column(kind))),
  );
  const options = [
    { id: "both", name: "both", kinds: present },
    { id: "own", name: "own models", kinds: [OWN] },
    { id: "global", name: "global model", kinds: [GLOBAL] },
  ].slice(0, present.length > 1 ? 3 : 1);

  const panels = chosen("panels", options).kinds.map((kind) => ({
    title: kind.name,
    series: byGroup(view, (runs) => curveIn(view, runs, column(kind))),
  }));
  const caption =
    "A node's own model is its local one, or without one the global model. The holdouts of the " +
    "nodes evaluated in a round are pooled by their rows; a pooled AUC is the mean of theirs.";
  const figure = lineFigure(caption, view.x, view.measure, view.band, panels);
  return figure && { ...figure, menu: menu("panels", "Show", options) };
}

function models(view) {
  const column = ({ id }) => `${id}_${view.measure.id}`;
  const hasBoth = (group) =>
    hasColumn(group, "own_train_loss") && hasColumn(group, "meme_train_loss");
  const options = view.groups.filter(hasBoth);
  const group = chosen("models-of", options);
  if (!group) return undefined;

  const series = MODELS.map((model, place) => ({
    name: model.name,
    place,
    points: curveIn(view, group.runs, column(model)),
  }));
  const caption =
    "A meme is scored before the merge. Holdouts are as skewed as their nodes, " +
    "so scores on them and on the test set answer different questions.";
  const figure = lineFigure(caption, view.x, view.measure, view.band, [
    { title: group.name, series },
  ]);
  return figure && { ...figure, menu: menu("models-of", "Setting", options) };
}

function spread(view) {
  const x = { name: "Nodes, from worst to best (%)", includes: [0, 100] };
  const series = byGroup(view, (runs) => spreadOf(runs, view.measure.id));
  const caption =
    "The latest score of each node's own model on its holdout, sorted within each run. Beyond " +
    "100 nodes, a point is the mean of a hundredth of them.";
  return lineFigure(caption, x, view.measure, view.band, [{ series }]);
}

function trainingLoss(view) {
  const series = byGroup(view, (runs) => {
    const own = curveIn(view, runs, "own_train_loss");
    return own.length > 0 ? own : curveIn(view, runs, "meme_train_loss");
  });
  const y = { name: "Training loss", mayBeLogarithmic: true };
  const caption =
    "Cross-entropy or squared error of the local models, or without those of the shared one, " +
    "over the batches of a round.";
  return lineFigure(caption, view.x, y, view.band, [{ series }]);
}

function learningRate(view) {
  const series = byGroup(view, (runs) => curveOf(runs, "round", "lr"));

  // Rates that differ widely between settings need a logarithmic axis, but a warm-up does not.
  const peaks = withPoints(series).map(({ points }) => most(points.map(({ mean }) => mean)));
  const y = { name: "Learning rate", includes: [0], mayBeLogarithmic: spansFar(peaks) };
  const caption = "The schedule of the run. Settings that share one lie on top of each other.";
  return lineFigure(caption, X_AXES[0], y, view.band, [{ series }]);
}

function traffic(view) {
  const options = [
    { id: "bytes", name: "in all" },
    { id: "bytes_up", name: "up" },
    { id: "bytes_down", name: "down" },
    { id: "bytes_peer", name: "between parties" },
  ].filter(({ id }) => view.groups.some((group) => hasColumn(group, id)));
  const way = chosen("way", options);
  if (!way) return undefined;

  const series = byGroup(view, (runs) => curveOf(runs, "round", way.id));
  const y = { name: `Sent ${way.name} so far`, units: BYTE_UNITS, includes: [0] };
  const caption =
    "Updates go up, and tasks go down, also those that only evaluate. What nodes and shards " +
    "send each other goes between parties. Each counts once, without TLS or resends.";
  const figure = lineFigure(caption, X_AXES[0], y, view.band, [{ series }]);
  return figure && { ...figure, menu: menu("way", "Direction", options) };
}

/** A figure of one column of the rounds, which only some runs have. */
const byRound = (column, y, caption) => (view) => {
  const series = byGroup(view, (runs) => curveOf(runs, "round", column));
  return lineFigure(caption, X_AXES[0], y, view.band, [{ series }]);
};

const privacy = byRound(
  "epsilon",
  { name: "Epsilon spent so far", includes: [0] },
  "At the privacy.delta of each setting. A setting without noise has no bound, and no line.",
);

const staleness = byRound(
  "staleness",
  { name: "Mean staleness so far", includes: [0] },
  "An update's staleness is the number of rounds that ended while its node was at work on it.",
);

const distance = byRound(
  "distance",
  { name: "Distance", includes: [0], mayBeLogarithmic: true },
  "How far apart the nodes' memes, or the replicas of the model, are in each round.",
);

function mapOf({ facts, shares, classes }) {
  const places = new Map(shares.node.map((node, i) => [node, i]));
  const counts = shares.samples.map(parsed);

  // Class 0 stands for all that have no number of their own.
  const numbered = counts.some((count) => Object.keys(count).some((key) => key !== "0"));
  const lines = numbered ? (classes.name ?? []).map((name, i) => [i + 1, `${name}`]) : [];
  if (counts.some((count) => 0 in count)) lines.push([0, numbered ? "others" : "all"]);

  // A simulated node without rows is not in the records, and still belongs in the picture.
  const total = facts.joined || (parsed(facts.config).nodes ?? shares.node.at(-1));
  const first = Array.from({ length: Math.min(total, shares.limit) }, (_, i) => i + 1);
  const nodes = facts.joined > 0 ? shares.node : first;
  return {
    title:
      total > nodes.length ? `Node (the first ${nodes.length} of ${digits(total, 9)})` : "Node",
    nodes: nodes.map((node) => shares.name?.[places.get(node)] ?? `${node}`),
    classes: lines.map(([, name]) => name),
    cells: nodes.map((node) => lines.map(([key]) => counts[places.get(node)]?.[key] ?? 0)),
  };
}

function partition(view) {
  const options = view.groups
    .flatMap(({ name, runs }) =>
      runs.map((run) => ({
        id: `${run.facts.run}`,
        name: `${run.facts.run} (${name}, seed ${run.facts.seed})`,
        run,
      })),
    )
    .filter(({ run }) => run.shares.node);
  const option = chosen("partition-of", options);
  if (!option) return undefined;

  const map = mapOf(option.run);
  return {
    caption:
      option.run.facts.joined > 0
        ? `The training rows of each node in run ${option.name}. ` +
          "Deployed nodes do not tell their classes."
        : `The rows of each node in run ${option.name}, holdout included.`,
    draw: (width, theme) => drawPartition(map, width, theme),
    menu: menu("partition-of", "Run", options),
  };
}

export const FIGURES = [
  { id: "scores", title: "Scores", make: scores, wide: true },
  { id: "models", title: "Local, meme and global", make: models },
  { id: "spread", title: "Spread over nodes", make: spread },
  { id: "partition", title: "Partition", make: partition },
  { id: "training-loss", title: "Training loss", make: trainingLoss },
  { id: "learning-rate", title: "Learning rate", make: learningRate },
  { id: "traffic", title: "Traffic", make: traffic },
  { id: "privacy", title: "Privacy", make: privacy },
  { id: "staleness", title: "Staleness", make: staleness },
  { id: "distance", title: "Distance between models", make: distance },
];
