// A line chart, on a log scale unless told otherwise. NaN and Inf have a band above the scale, and
// zero one below it. The arrow keys and the pointer read out its figures.
//
// A point has `x`, `name`, `says`, `kinds`, and `y`, which is null to put it in the band.

const CHART = { width: 600, height: 270, left: 54, right: 584, band: 16, top: 40, bottom: 226 };
const LETTER_WIDTH = 7;
const MOST_DOTS = 80;
const MOST_LABEL_LENGTH = 16;

function verticalScale(points, { formats = [], ownLimits, linear }) {
  const values = points.map(({ y }) => y).filter((y) => y !== null && (linear || y > 0));
  const hasZeros = !linear && points.some(({ y }) => y === 0);
  const limits = ownLimits ?? limitsOf(formats, extentOf(values));
  const extent = extentOf([
    ...values,
    ...limits.filter(({ near }) => near).map(({ value }) => value),
  ]);
  const coordinates = [CHART.bottom - (hasZeros ? 22 : 0), CHART.top];
  const scale = (linear ? linearScale : logScale)(extent, coordinates);
  const at = (y) => (y === null ? CHART.band : y === 0 && !linear ? CHART.bottom : scale.at(y));
  return { at, limits, ticks: hasZeros ? [0, ...scale.ticks] : scale.ticks };
}

function horizontalScale(points, { categories, origin }) {
  const extent = extentOf([...points.map(({ x }) => x), ...(origin ? [origin.x] : [])]);
  const scale = linearScale(extent, [CHART.left + 18, CHART.right - 24], 1);
  if (!categories) return { ...scale, say: String, ticks: scale.ticks.filter((x) => x >= 0) };

  const longest = extentOf(categories.map((name) => name.length))[1];
  const room =
    (CHART.right - CHART.left) / (Math.min(longest, MOST_LABEL_LENGTH) * LETTER_WIDTH + 12);
  const every = Math.ceil(categories.length / Math.floor(room));
  const ticks = [...categories.keys()].filter((x) => x % every === (origin?.x ?? 0) % every);
  return { ...scale, say: (x) => shortened(categories[x], MOST_LABEL_LENGTH), ticks };
}

function rule(className, y) {
  return svg("line", { class: className, x1: CHART.left, x2: CHART.right, y1: y, y2: y });
}

function drawXTick(at, text) {
  const x = Math.min(at, CHART.width - (text.length * LETTER_WIDTH) / 2);
  return svg("text", { class: "x-tick", x, y: CHART.bottom + 18 }, text);
}

function drawAxes(across, up, xLabel) {
  const middle = (CHART.left + CHART.right) / 2;
  return [
    up.ticks.map((y) => [
      rule("grid", up.at(y)),
      svg("text", { class: "y-tick", x: CHART.left - 6, y: up.at(y) }, sayNumber(y)),
    ]),
    across.ticks.map((x) => drawXTick(across.at(x), across.say(x))),
    svg("text", { class: "x-label", x: middle, y: CHART.height - 6 }, xLabel),
  ];
}

function drawBand() {
  const { left, right, band } = CHART;
  return [
    svg("rect", { class: "band", x: left, y: band - 11, width: right - left, height: 22, rx: 3 }),
    svg("text", { class: "band-label", x: left - 4, y: band }, "Inf, NaN"),
  ];
}

function drawLimits(up) {
  return up.limits
    .filter(({ near }) => near)
    .map(({ value, label, upper }) => [
      rule(upper ? "limit" : "limit lower", up.at(value)),
      svg("text", { class: "limit-label", x: CHART.left + 6, y: up.at(value) - 5 }, label),
    ]);
}

function drawOrigin({ x, label }, across) {
  const at = across.at(x);
  const onLeft = at > (CHART.left + CHART.right) / 2;
  const place = { x: at + (onLeft ? -6 : 6), y: CHART.bottom - 7 };
  return [
    svg("line", { class: "origin", x1: at, x2: at, y1: CHART.band + 11, y2: CHART.bottom }),
    svg("text", { class: "origin-label", ...place, "text-anchor": onLeft && "end" }, label),
  ];
}

function drawLine({ points }, index, across, up) {
  const corners = points.map(({ x, y }) => `${across.at(x).toFixed(1)},${up.at(y).toFixed(1)}`);
  const finite = points.filter(({ y }) => y !== null);
  const dotted = index === 0 ? points.length <= MOST_DOTS : points.length === 1;
  const marks = points
    .filter(({ kinds }) => kinds)
    .map(({ x, kinds }) => markPath(kinds, across.at(x), CHART.band, 4.5));
  return svg(
    "g",
    { class: `line line-${index}` },
    svg("polyline", { points: corners.join(" ") }),
    dotted && finite.map(({ x, y }) => svg("circle", { cx: across.at(x), cy: up.at(y), r: 3 })),
    svg("path", { class: "mark", d: marks.join("") }),
  );
}

function drawValues({ points }, across, up) {
  const finite = points.filter(({ y }) => y !== null);
  return finite.map(({ x, y }) => {
    const place = { x: across.at(x) + 9, y: Math.min(up.at(y) + 14, CHART.bottom + 3) };
    return svg("text", { class: "value", ...place }, sayNumber(y));
  });
}

function legendOf(lines, limits) {
  const sample = (index) =>
    svg(
      "svg",
      { class: `sample line line-${index}`, viewBox: "0 0 26 8", "aria-hidden": "true" },
      svg("polyline", { points: "0,4 26,4" }),
    );
  const kinds = lines.flatMap(({ points }) => points).reduce((all, point) => all | point.kinds, 0);
  return html(
    "div",
    { class: "legend" },
    lines.length > 1 && lines.map(({ label }, index) => html("span", {}, sample(index), label)),
    KINDS.filter(({ bit }) => kinds & bit).map(({ bit }) => kindsBadge(bit)),
    limits.filter(({ near }) => !near).map(({ label }) => html("span", {}, `${label}, far above`)),
  );
}

function readOut(lines, point) {
  const figures = lines.flatMap(({ label, points }) => {
    const same = points.find(({ x }) => x === point.x);
    return same ? [lines.length > 1 ? `${label} ${same.says}` : same.says] : [];
  });
  return `${point.name}: ${figures.join(", ")}`;
}

function addCursor(plot, readout, { lines, pick }, across) {
  const points = lines[0].points;
  const cursor = svg("line", { class: "cursor", y1: 4, y2: CHART.bottom, x1: -9, x2: -9 });
  let current = -1;
  const moveTo = (index) => {
    current = clamped(index, 0, points.length - 1);
    const x = across.at(points[current].x);
    filled(cursor, { x1: x, x2: x }, []);
    readout.textContent = readOut(lines, points[current]);
  };
  const follow = (event) => {
    const pointer = pointerIn(plot, event).x;
    const distances = points.map(({ x }) => Math.abs(across.at(x) - pointer));
    moveTo(distances.indexOf(extentOf(distances)[0]));
  };
  const keydown = (event) => {
    const moves = { ArrowLeft: current - 1, ArrowRight: current + 1, Home: 0, End: Infinity };
    if (event.key === "Enter" && current >= 0) pick?.(points[current]);
    if (!(event.key in moves)) return;
    event.preventDefault();
    moveTo(moves[event.key]);
  };
  const click = (event) => {
    follow(event);
    pick?.(points[current]);
  };
  filled(plot, { pointermove: follow, click, keydown }, [cursor]);
}

// Options: `title`, `xLabel`, `lines` (each with `label` and `points`; the first leads), and
// optionally `formats` or `ownLimits`, `linear`, `categories` that name each x, `origin`,
// `showValues` and `pick`.
function lineChart(options) {
  const { title, xLabel, lines, origin, showValues } = options;
  const points = lines.flatMap((line) => line.points);
  const caption = html("figcaption", {}, title);
  if (!lines[0].points.length) return html("figure", {}, caption, remark("Nothing was recorded."));

  const across = horizontalScale(points, options);
  const up = verticalScale(points, options);
  const plot = svg(
    "svg",
    {
      class: "plot",
      viewBox: `0 0 ${CHART.width} ${CHART.height}`,
      tabindex: 0,
      role: "application",
      "aria-label": `${title}. The arrow keys read its figures.`,
    },
    points.some(({ kinds }) => kinds) && drawBand(),
    drawAxes(across, up, xLabel),
    origin && drawOrigin(origin, across),
    lines.map((line, index) => drawLine(line, index, across, up)).reverse(),
    drawLimits(up),
    showValues && drawValues(lines[0], across, up),
  );
  const readout = html("output", {});
  addCursor(plot, readout, options, across);
  return html("figure", {}, caption, plot, legendOf(lines, up.limits), readout);
}

// The point for a cell. Where nothing finite was left, it lies in the band.
function pointOfCell(x, name, cell) {
  const y = cell.kinds && !cell.magnitude ? null : cell.magnitude;
  return { x, name, y, kinds: cell.kinds, says: sayCell(cell) };
}
