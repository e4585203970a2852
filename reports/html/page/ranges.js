// Every output's magnitude, by step and by layer. The controls choose outputs and group them, and
// three figures show the groups: one over the run, all in one step, and all over the run.

const MOST_HEAT_ROWS = 300;
const FEWEST_GROUPS = 3;
const NO_MODULE = "(no module)";

// A module's path up to its first number, or else its first part.
function layerOf(module) {
  const parts = module.split(".");
  const numbered = parts.findIndex((part) => /^\d+$/.test(part));
  return parts.slice(0, Math.max(numbered, 0) + 1).join(".");
}

const GROUPINGS = {
  layer: ({ module }) => layerOf(module) || NO_MODULE,
  module: ({ module }) => module || NO_MODULE,
  op: saySite,
};

function allSeries() {
  return data.ranges.series.map(({ of: [site, arg, format, phase], magnitudes, kinds }) => ({
    site: sites[site],
    arg: textAt(arg),
    format: textAt(format),
    phase: textAt(phase),
    magnitudes,
    kinds,
  }));
}

function emptyGroup(label) {
  const filledWith = (value) => Array(data.ranges.columns.length).fill(value);
  const group = {
    label,
    magnitudes: filledWith(-1),
    kinds: filledWith(0),
    greatest: filledWith(null),
  };
  group.say = (column) => {
    const series = group.greatest[column];
    const cell = sayCell(cellOf(group, column));
    const writer = group.magnitudes[column] > 0 && saySite(series.site);
    return writer && writer !== label ? `${cell}, from ${writer}` : cell;
  };
  return group;
}

function addToGroup(group, series) {
  series.magnitudes.forEach((magnitude, column) => {
    if (series.kinds) group.kinds[column] |= series.kinds[column];
    if (magnitude > group.magnitudes[column]) {
      group.magnitudes[column] = magnitude;
      group.greatest[column] = series;
    }
  });
}

// In the order in which they first ran, but for the ops between modules, which come last.
function groupsOf(series, { phase, format, grouping, words }) {
  const groups = new Map();
  for (const each of series) {
    if ((phase && each.phase !== phase) || (format && each.format !== format)) continue;
    if (words.length && !hasAll(saySite(each.site), words)) continue;
    const label = GROUPINGS[grouping](each.site);
    if (!groups.has(label)) groups.set(label, emptyGroup(label));
    addToGroup(groups.get(label), each);
  }
  return [...groups.values()].sort((a, b) => (a.label === NO_MODULE) - (b.label === NO_MODULE));
}

function peakOf(group) {
  return extentOf(group.magnitudes)[1];
}

// The greatest, still in their order, and always the chosen one.
function greatestGroups(groups, chosen) {
  const peaks = new Map(
    groups.map((group) => [group, group === chosen ? Infinity : peakOf(group)]),
  );
  const ranked = groups.toSorted((a, b) => peaks.get(b) - peaks.get(a));
  const kept = new Set(ranked.slice(0, MOST_HEAT_ROWS));
  return groups.filter((group) => kept.has(group));
}

// It opens on the first finding's op, or else on the forward pass in its narrowest format.
function firstView(series) {
  const atOrigin = series.filter(({ site }) => site === firstFinding?.site);
  const forward = series.filter(({ phase }) => phase === "forward");
  const likely = [atOrigin, forward, series].find((some) => some.length);
  const view = {
    phase: likely === series ? "" : likely[0].phase,
    format: narrowestOf([...new Set(likely.map(({ format }) => format))]),
    words: [],
    site: atOrigin[0]?.site,
    column: columnOf(data.ranges.columns, firstFinding?.step ?? Infinity),
  };
  const tellsEnough = (grouping) => groupsOf(series, { ...view, grouping }).length >= FEWEST_GROUPS;
  return { ...view, grouping: ["layer", "module"].find(tellsEnough) ?? "op" };
}

function groupPoint(group, column, x, name) {
  return { ...pointOfCell(x, name, cellOf(group, column)), says: group.say(column), group, column };
}

function groupByStepChart(group, formats, pick) {
  const points = data.ranges.columns
    .map((steps, column) => groupPoint(group, column, steps[1], saySteps(steps)))
    .filter(({ column }) => group.magnitudes[column] >= 0);
  return lineChart({
    title: `By step: max |x| in ${group.label}`,
    xLabel: "step",
    formats,
    origin: firstFinding && { x: firstFinding.step, label: firstFinding.severity },
    lines: [{ label: group.label, points }],
    pick,
  });
}

function stepByGroupChart(groups, { column, grouping }, formats, pick) {
  const hasPlace = (group) => group.label !== NO_MODULE || groups.length === 1;
  const ran = groups.filter((group) => hasPlace(group) && group.magnitudes[column] >= 0);
  return lineChart({
    title: `By ${grouping}: max |x| in ${saySteps(data.ranges.columns[column])}`,
    xLabel: `${grouping}, in the order in which they ran`,
    formats,
    categories: ran.map(({ label }) => label),
    lines: [
      { label: "", points: ran.map((group, x) => groupPoint(group, column, x, group.label)) },
    ],
    pick,
  });
}

function chosenGroup(groups, { site, grouping }) {
  const label = site && GROUPINGS[grouping](site);
  const greater = (a, b) => (peakOf(b) > peakOf(a) ? b : a);
  return groups.find((group) => group.label === label) ?? groups.reduce(greater);
}

function rangeFigures(series, view, formats) {
  const groups = groupsOf(series, view);
  if (!groups.length) return [remark("No output matches.")];

  const charts = html("div", { class: "columns" });
  const drawCharts = () => {
    const focused = [...charts.querySelectorAll(".plot")].indexOf(document.activeElement);
    const pickPoint = ({ group, column }) => pick(group, column);
    charts.replaceChildren(
      groupByStepChart(chosenGroup(groups, view), formats, pickPoint),
      stepByGroupChart(groups, view, formats, pickPoint),
    );
    charts.querySelectorAll(".plot")[focused]?.focus();
  };
  const pick = (group, column) => {
    Object.assign(view, { site: group.greatest.find(Boolean).site, column });
    drawCharts();
  };
  drawCharts();

  const chosen = chosenGroup(groups, view);
  const rows = greatestGroups(groups, chosen);
  const part =
    rows.length < groups.length
      ? `, the ${rows.length} greatest of ${sayCount(groups.length)}`
      : "";
  const map = heatMap({
    title: `Every ${view.grouping} in every step${part}. Click a cell, or press Enter, to chart it`,
    columns: data.ranges.columns,
    rows,
    format: narrowestOf(formats),
    start: [rows.indexOf(chosen), view.column],
    pick,
  });
  return [charts, map];
}

function rangesSection() {
  const series = allSeries();
  if (!series.length) return section("ranges", "Magnitudes", remark("No ranges were recorded."));

  const view = firstView(series);
  const valuesIn = (field) => [...new Set(series.map((each) => each[field]))].filter(Boolean);
  const figures = html("div", {});
  const update = (changes) => {
    Object.assign(view, changes);
    const formats = [view.format || narrowestOf(valuesIn("format"))];
    figures.replaceChildren(...rangeFigures(series, view, formats));
  };
  const control = (label, field, values) => {
    const options = values.map((value) => [value, value || "all"]);
    return choice(label, options, view[field], (value) => update({ [field]: value }));
  };
  update({});
  const controls = html(
    "div",
    { class: "controls" },
    control("Phase", "phase", [...valuesIn("phase"), ""]),
    control("Format", "format", [...valuesIn("format"), ""]),
    control("Group by", "grouping", Object.keys(GROUPINGS)),
    searchBox("Only ops like", (words) => update({ words })),
  );
  return section("ranges", "Magnitudes", controls, figures);
}
