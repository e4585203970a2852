// The answer: the verdict, and each finding with its source lines and its evidence.

const VERDICT_SIGNS = { fault: "✕", crash: "✕", warning: "!", unobserved: "?", clean: "✓" };
const LEADING_LINES = ["raised", "why", "growth", "fed by", "hardware", "uncertain", "try"];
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

function sourceOf({ place, first, line, lines: allLines }) {
  const lines = allLines.slice(0, allLines.findLastIndex((text) => text.trim()) + 1);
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

function stackTable(stack) {
  const rows = stack.map((frame) => [
    frame.function,
    frame.file ? `${frame.file}:${frame.line}` : frame.object,
    html("code", {}, frame.text),
  ]);
  return table(["function", "line", ""], rows);
}

// A sentence of several clauses is quicker to take in as a list.
function clausesOf(sentence) {
  const clauses = sentence.split("; ");
  return clauses.length > 1
    ? html(
        "ul",
        {},
        clauses.map((each) => html("li", {}, each)),
      )
    : sentence;
}

function linesOf(finding) {
  const spikes = report.spikes.filter(
    ({ step, rank }) => step === finding.step && rank === finding.rank,
  );
  return [...Object.entries(finding.lines), ...spikes.map(({ summary }) => ["spike", summary])];
}

function findingBody(finding) {
  const lines = linesOf(finding);
  const leading = lines
    .filter(([label]) => LEADING_LINES.includes(label))
    .map(([label, sentence]) => [label, label === "raised" ? sentence : clausesOf(sentence)]);
  const [telling, ...otherCharts] = magnitudeCharts(finding);
  const chain = chainOf(finding);
  const drawn = telling ? DRAWN_LINES : chain ? ["then"] : [];
  const rest = lines.filter(([label]) => ![...LEADING_LINES, ...drawn].includes(label));
  const operands = operandsFigure(finding);
  return [
    html(
      "div",
      { class: "columns" },
      html("div", {}, finding.sources.map(sourceOf), labelled(leading)),
      telling ?? operands,
    ),
    chain,
    html(
      "div",
      { class: "columns" },
      telling && operands,
      otherCharts,
      html("div", {}, labelled(rest)),
    ),
    finding.stack.length > 1 && folded("The call stack", () => stackTable(finding.stack)),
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
  const reasons = why
    ? [
        ["why", why],
        ["try", remedy],
      ]
    : [];
  const gaps = report.incomplete.map((gap) => ["incomplete", gap]);
  const { coverage, steps } = report;
  const checked = `${sayCounted(coverage.ops, "op")} in ${sayCounted(steps.count, "step")}`;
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
  const { count } = report.suppressed;
  const suppressed =
    count > 0 && remark(`Suppressed: ${sayCounted(count, "finding")}, listed under Coverage.`);
  return html("section", { id: "answer" }, answer, suppressed);
}
