// Runs that differ only in their seed, as groups; and a group's curves, as means over its runs.

import { distinct, isNumber, statistics, sum } from "./numbers.js";

// They keep runs apart whose files changed between them, and are shown only if nothing else does.
const DATA = "data_sha256";
const INIT = "init_sha256";
const HASHES = [DATA, INIT];

export function parsed(text) {
  try {
    return JSON.parse(text) ?? {};
  } catch {
    return {};
  }
}

/** Into [dotted key, text] pairs, with the keys that --set takes. */
function flattened(value, path) {
  if (value === null || typeof value !== "object" || Array.isArray(value)) {
    return [[path, typeof value === "string" ? value : JSON.stringify(value)]];
  }
  return Object.entries(value).flatMap(([key, member]) =>
    flattened(member, key === "kind" ? path : path ? `${path}.${key}` : key),
  );
}

function settingsOf(facts) {
  const pairs = flattened(parsed(facts.config), "");
  const kept = pairs.filter(([key, text]) => key !== "seed" && key !== "name" && text !== "null");
  const hasInit = kept.some(([key, text]) => key.endsWith("init") || text.includes('_init":"'));
  return new Map([
    ["algorithm", facts.algorithm],
    ...kept,
    ["mode", facts.mode],
    [DATA, facts[DATA]],
    ...(hasInit ? [[INIT, facts[INIT]]] : []),
  ]);
}

/** A seed that was run again would count twice, and narrow the band. Its longest run stands. */
function oneForEachSeed(runs) {
  const bySeed = new Map();
  for (const run of runs) {
    const other = bySeed.get(run.facts.seed);
    if (!other || run.facts.rounds >= other.facts.rounds) bySeed.set(run.facts.seed, run);
  }
  return [...bySeed.values()];
}

/** How many of `groups` can be told apart by `keys` alone. */
function countKinds(groups, keys) {
  const values = ({ settings }) => JSON.stringify(keys.map((key) => settings.get(key)));
  return distinct(groups.map(values)).length;
}

/**
 * The few keys that tell all groups apart: each time, the one that makes most distinctions. A key
 * that some groups lack counts for less, since it mostly follows from a kind that they differ in.
 */
function tellingKeys(groups, keys) {
  const count = (some) => countKinds(groups, some);

  const telling = ["algorithm"];
  while (count(telling) < groups.length) {
    const useful = keys.filter((key) => count([...telling, key]) > count(telling));
    const common = useful.filter((key) => groups.every(({ settings }) => settings.has(key)));
    const candidates = [common, useful, HASHES].find((some) => some.length > 0);
    const ranked = candidates.toSorted((a, b) => count([...telling, b]) - count([...telling, a]));
    telling.push(ranked[0]);
  }
  return telling;
}

/** Lacking a key is no difference where it follows from a kind, as fedavg lacks alpha. */
function differIn(groups, key) {
  const parts = key.split(".");
  const above = parts.slice(1).map((_, i) => parts.slice(0, i + 1).join("."));
  const values = distinct(groups.map(({ settings }) => settings.get(key)));
  return (
    values.filter(Boolean).length > 1 ||
    countKinds(groups, [...above, key]) > countKinds(groups, above)
  );
}

/** Gives each group a `name` for legends, and `rest`, whatever else sets it apart. */
function nameGroups(groups, keys) {
  const telling = tellingKeys(groups, keys).slice(1);
  const differing = keys.filter((key) => differIn(groups, key));
  const runNames = groups.map((group) => group.runs[0].facts.name);
  const byRunName =
    telling.length > 0 && distinct(runNames).length === groups.length && differing.length > 3;

  for (const [i, group] of groups.entries()) {
    const { settings } = group;
    const pairs = (some) =>
      some.filter((key) => settings.has(key)).map((key) => `${key}=${settings.get(key)}`);
    const named = byRunName ? [] : ["algorithm", ...telling];

    group.name = byRunName
      ? runNames[i]
      : [settings.get("algorithm"), ...pairs(telling)].join(", ");
    group.rest = pairs(distinct([...telling, ...differing]).filter((key) => !named.includes(key)));
  }
}

/** `groups` are in the order of their first runs. `shared` are the settings that all have. */
export function groupRuns(runs) {
  const bySettings = new Map();
  for (const run of runs) {
    const settings = settingsOf(run.facts);
    const key = JSON.stringify([...settings].sort());
    if (!bySettings.has(key)) bySettings.set(key, { id: `${run.facts.run}`, settings, all: [] });
    bySettings.get(key).all.push(run);
  }

  const groups = [...bySettings.values()].map((group, place) => ({
    ...group,
    place,
    runs: oneForEachSeed(group.all),
  }));
  const keys = distinct(groups.flatMap(({ settings }) => [...settings.keys()]));
  nameGroups(
    groups,
    keys.filter((key) => !HASHES.includes(key)),
  );

  const shared = [...(groups[0]?.settings ?? [])].filter(([key, text]) =>
    groups.every(({ settings }) => settings.get(key) === text),
  );
  return { groups, shared };
}

/**
 * The statistics over `runs` of the column `y`, round by round, at the mean of the column `x`.
 * A round counts only if every run that went on beyond it has a value there: otherwise the mean
 * would jump between sets of seeds. So the count of runs falls only where one of them ends.
 */
export function curveOf(runs, x, y) {
  const curves = runs.map(({ rounds }) => {
    const points = (rounds[y] ?? []).map((value, i) => [rounds.round[i], [rounds[x]?.[i], value]]);
    return points.filter(([, point]) => point.every(isNumber));
  });
  const ends = curves.map((curve) => curve.at(-1)?.[0] ?? 0);
  const byRound = curves.map((curve) => new Map(curve));

  return distinct(curves.flat().map(([round]) => round))
    .sort((a, b) => a - b)
    .map((round) => [
      round,
      byRound.filter((_, i) => ends[i] >= round).map((all) => all.get(round)),
    ])
    .filter(([, points]) => points.every(Boolean))
    .map(([round, points]) => ({
      round,
      x: sum(points.map(([at]) => at)) / points.length,
      ...statistics(points.map(([, value]) => value)),
    }));
}

/** The statistics over `runs` of the worst node's score, the next one's, and so on. */
export function spreadOf(runs, measure) {
  const lists = runs.map(({ spread }) => spread[measure]).filter(Boolean);
  const count = lists.length > 0 ? Math.min(...lists.map((list) => list.length)) : 0;

  return Array.from({ length: count }, (_, i) => (i + 0.5) / count).map((share) => ({
    x: 100 * share,
    ...statistics(lists.map((list) => list[Math.floor(share * list.length)])),
  }));
}
