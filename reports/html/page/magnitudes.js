// The charts of a finding: how its op's output grew from layer to layer, or from step to step.

const MOST_INPUT_LINES = 2;
const POINTS_BEFORE = 16;

// An output that was not finite is drawn in the band, whatever the rest of it was.
function pointOfHistory([first, last, magnitude, kinds]) {
  const point = pointOfCell(last, saySteps([first, last]), { magnitude, kinds });
  return kinds ? { ...point, y: null } : point;
}

function historyLine(operand, [from, to]) {
  const points = operand.points
    .filter(([first, last]) => last >= from && first <= to)
    .map(pointOfHistory);
  return { label: `${operand.written ? "out" : "in"}: ${operand.label}`, points };
}

function positionsLimits({ distinct_up_to: value, format }) {
  const label = `${format} tells positions apart only up to ${value}`;
  return value && [{ value, label, near: true, upper: true }];
}

function stepsChart(finding, output, steps) {
  const inputs = finding.operands.filter((operand) => !operand.written && operand.points.length);
  return lineChart({
    title: `max |${output.label}| of ${finding.site.op}, step by step`,
    xLabel: "step",
    formats: [output.format],
    ownLimits: positionsLimits(finding),
    origin: { x: finding.step, label: `${finding.severity} at step ${finding.step}` },
    lines: [output, ...inputs.slice(0, MOST_INPUT_LINES)].map((each) => historyLine(each, steps)),
  });
}

function runUpChart(finding, output) {
  const earlier = output.points.filter(([, last]) => last < finding.step);
  const runUp = [(earlier.at(-POINTS_BEFORE) ?? earlier[0])[0], finding.step];
  const options = [
    [runUp, "the run-up"],
    [[0, Infinity], "the whole run"],
  ];
  const holder = html("div", {});
  const show = (steps) => holder.replaceChildren(stepsChart(finding, output, steps));
  show(runUp);
  return html("div", { class: "zoomable" }, holder, choice("Show", options, runUp, show));
}

function layersChart(finding, output) {
  const layers = [...finding.layers, { ...output, module: finding.module }];
  const points = layers.map(({ module, magnitude, kinds = 0 }, x) => {
    const point = pointOfCell(x, module, { magnitude, kinds });
    return kinds ? { ...point, y: null } : point;
  });
  return lineChart({
    title: `max |${output.label}| of ${finding.site.op}, layer by layer in step ${finding.step}`,
    xLabel: "layer",
    formats: [output.format],
    categories: layers.map(({ module }) => module),
    origin: { x: layers.length - 1, label: finding.severity },
    lines: [{ label: output.label, points }],
    showValues: true,
  });
}

// The most telling first. Magnitude says nothing of a fault such as a wrong dtype.
function magnitudeCharts(finding) {
  const output = finding.operands.find((operand) => operand.written);
  const isOfMagnitude = finding.cause.endsWith("overflow") || finding.distinct_up_to;
  if (!output || !isOfMagnitude) return [];
  const hasRunUp = output.points.some(([, last]) => last < finding.step);
  return [
    finding.growth_by_layer && layersChart(finding, output),
    hasRunUp && runUpChart(finding, output),
  ].filter(Boolean);
}
