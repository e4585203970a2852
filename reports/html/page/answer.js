// The answer: the verdict, and each finding with its source lines and its evidence.

const VERDICT_SIGNS = { fault: "✕", crash: "✕", warning: "!", unobserved: "?", clean: "✓" };
const LEADING_LINES = ["raised", "why", "growth", "fed by", "uncertain", "try"];
const DRAWN_LINES = ["layers", "run-up", "then"];

function verdictBadge(verdict) {
  return html("span", { class: `verdict ${verdict}` }, `${VERDICT_SIGNS[verdict]} ${verdict}`);
}

function banner(verdict, context, headline) {
  return html(
    "header",
    { class: `banner ${verdict}` },
    html("p", {}, verdictBadge(verdict), context),
    html("h1", {}, headline),
  );
}

function sayWhen(finding) {
  const when = `${finding.phase === "setup" ? "in" : "at"} ${finding.moment}`;
  const several = report.coverage.processes > 1 || finding.rank > 0;
  return several ? `${when}, rank ${finding.rank} (${finding.host}, pid ${finding.pid})` : when;
}

function sourceOf({ place, first, line, lines }) {
  const indents = lines.filter((text) => text.trim()).map((text) => text.search(/\S/));
  const rows = lines.map((text, index) => {
    const number = first + index;
    return html(
      number === line ? "mark" : "span",
      {},
      html("span", { class: "number" }, `${number === line ? "▶ " : ""}${number}`),
      html("span", {}, text.slice(extentOf(indents)[0])),
    );
  });
  return html(
    "figure",
    { class: "source" },
    html("figcaption", {}, place),
    rows.length > 0 && html("pre", {}, rows),
  );
}

function findingBody(finding) {
  const lines = Object.entries(finding.lines);
  const leading = lines.filter(([label]) => LEADING_LINES.includes(label));
  const [telling, ...otherCharts] = magnitudeCharts(finding);
  const chain = chainOf(finding);
  const drawn = telling ? DRAWN_LINES : chain ? ["then"] : [];
  const rest = lines.filter(([label]) => ![...LEADING_LINES, ...drawn].includes(label));
  const operands = operandTable(finding);
  return [
    html(
      "div",
      { class: "columns" },
      html("div", { class: "leading" }, finding.sources.map(sourceOf), labelled(leading)),
      telling ?? operands,
    ),
    chain,
    html(
      "div",
      { class: "columns" },
      telling && html("div", {}, operands),
      otherCharts,
      html("div", {}, labelled(rest)),
    ),
  ];
}

function otherFindings() {
  const others = findings.slice(1).map((finding) => {
    const summary = [verdictBadge(finding.severity), `${sayWhen(finding)}: ${finding.summary}`];
    return folded(summary, () => findingBody(finding));
  });
  const leftOut = data.finding_count - findings.length;
  const more = leftOut > 0 && remark(`And ${sayCount(leftOut)} more, which --format json lists.`);
  return others.length > 0 && section("findings", "Other findings", others, more);
}

function answerWithoutFinding() {
  const headline = document.title.replace(/^nantrace: \w+: /, "");
  const { why, remedy } = report.unobserved ?? {};
  const reasons = why ? [["why", why], ["try", remedy]] : [];
  const gaps = report.incomplete.map((gap) => ["incomplete", gap]);
  const checked = `${sayCounted(report.coverage.ops, "op")} in ${sayCounted(report.steps.count, "step")}`;
  return [
    banner(report.verdict, checked, headline[0].toUpperCase() + headline.slice(1)),
    labelled([...reasons, ...gaps]),
  ];
}

function answerSection() {
  const answer = firstFinding
    ? [
        banner(firstFinding.severity, sayWhen(firstFinding), firstFinding.summary),
        findingBody(firstFinding),
      ]
    : answerWithoutFinding();
  return html("section", { id: "answer" }, answer);
}
