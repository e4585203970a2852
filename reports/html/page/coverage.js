// How near a run came to its formats' limits, and how much of it was seen.

const COVERAGE_LEVELS = {
  exact: "checked, with their operands' true sizes and formats",
  inferred: "checked, with sizes or formats inferred",
  unchecked: "seen, with some operand not checked",
  dropped: "not seen, or their results were lost",
};

function sayLine(source) {
  return source && `${source.file.split("/").at(-1)}:${source.line}`;
}

function headroomSection() {
  const rows = report.headroom.tightest.map((place) => [
    html("strong", {}, `${place.bits?.toFixed(1)} bits of ${place.format}`),
    `${sayNumber(place.magnitude)} at step ${place.step}`,
    place.op,
    place.module,
    sayLine(place.source),
  ]);
  const forecasts = report.forecasts.map(({ step, summary }) => [
    "forecast",
    `at step ${step}: ${summary}`,
  ]);
  if (!rows.length || ["fault", "crash"].includes(report.verdict)) return null;
  const headings = ["left below the limit", "max |x|", "op", "module", "line"];
  return section("headroom", "Headroom", table(headings, rows), labelled(forecasts));
}

function coverageTable({ coverage }) {
  const rows = Object.entries(COVERAGE_LEVELS).map(([level, meaning]) => [
    level,
    sayCount(coverage[level]),
    html("meter", {
      value: coverage[level],
      max: coverage.ops + coverage.dropped,
      "aria-label": level,
    }),
    meaning,
  ]);
  return table(["coverage", "ops", "", ""], rows);
}

function listed(label, texts) {
  const items = [...new Set(texts)].map((text) => html("div", {}, text));
  return items.length ? [[label, items]] : [];
}

function coverageSection(textReport) {
  const unchecked = report.coverage.unchecked_ops.map(
    ({ op, count }) => `${sayCount(count)} x ${op}`,
  );
  const entries = [
    ...listed("unchecked", unchecked),
    ...listed("incomplete", report.incomplete),
    ...listed(
      "not at fault",
      report.notes.map(({ summary }) => summary),
    ),
    ...listed(
      "suppressed",
      report.suppressed.findings.map(({ summary }) => summary),
    ),
  ];
  return section(
    "coverage",
    "Coverage",
    coverageTable(report),
    labelled(entries),
    html("details", {}, html("summary", {}, "This report as text"), textReport),
  );
}
