// The loss and the loss scale, and the ranks side by side.

// A loss is a number, or the name of a kind of non-finite value.
function sayLoss(loss) {
  return typeof loss === "number" ? sayNumber(loss) : sayKinds(kindsNamed(loss));
}

function trainingChart(title, points, linear) {
  const origin = firstFinding && { x: firstFinding.step, label: firstFinding.severity };
  const lines = [{ label: title, points }];
  return points.length > 0 && lineChart({ title, xLabel: "step", lines, origin, linear });
}

function lossChart() {
  const points = data.training
    .filter(([, loss]) => loss !== null)
    .map(([step, loss]) => {
      const kinds = kindsNamed(loss);
      return { x: step, name: `step ${step}`, y: kinds ? null : loss, kinds, says: sayLoss(loss) };
    });
  const [least, greatest] = extentOf(points.filter(({ kinds }) => !kinds).map(({ y }) => y));
  return trainingChart("Loss", points, least <= 0 || greatest < least * 30);
}

function lossScaleChart() {
  const points = data.training
    .filter(([, , scale]) => scale !== null)
    .map(([step, , scale, skipped]) => {
      const says = `${sayNumber(scale)}${skipped ? ", and the step was skipped" : ""}`;
      return { x: step, name: `step ${step}`, y: scale, kinds: 0, says };
    });
  return trainingChart("Loss scale", points, false);
}

function trainingSection() {
  const charts = [lossChart(), lossScaleChart()].filter(Boolean);
  const spikes = report.spikes.map(({ summary }) => ["spike", summary]);
  const figures = html("div", { class: "columns" }, charts);
  return charts.length > 0 && section("loss", "Loss", figures, labelled(spikes));
}

function roleOf(process) {
  if (process.origin) return html("strong", { class: "bad" }, "▶ origin");
  return findings.some(({ victims }) => victims.includes(process.rank)) && "victim";
}

function rankTable(processes) {
  const rows = processes.map((process) => [
    String(process.rank),
    roleOf(process),
    `${process.host}, pid ${process.pid}`,
    sayCount(process.steps),
    sayCount(process.ops),
    process.last_loss !== null && sayLoss(process.last_loss),
    process.first_bad_loss !== null && `step ${process.first_bad_loss}`,
    !process.ended && "cut short",
  ]);
  const headings = [
    "rank",
    "",
    "process",
    "steps",
    "ops",
    "last loss",
    "loss first not finite",
    "",
  ];
  return table(headings, rows);
}

function ranksSection() {
  const { columns } = data.ranks;
  const processes = data.ranks.processes.toSorted((a, b) => a.rank - b.rank);
  if (processes.length < 2) return null;

  const shown = processes.find((process) => process.shown);
  const rows = processes.map((process) => ({
    ...process,
    label: `${process.origin ? "▶ " : ""}rank ${process.rank}`,
  }));
  const compared = firstFinding ? `of ${saySite(firstFinding.site)}` : "in the forward pass";
  const leftOut = report.coverage.processes - processes.length;
  return section(
    "ranks",
    "Ranks",
    columns.length > 0 &&
      heatMap({
        title: `max |x| ${compared}, on each rank`,
        columns,
        rows,
        format: firstFinding?.format,
        start: [processes.indexOf(shown), columnOf(columns, firstFinding?.step ?? Infinity)],
      }),
    rankTable(processes),
    leftOut > 0 && remark(`${sayCount(leftOut)} more are not shown.`),
    remark(`The other sections show rank ${shown.rank}, pid ${shown.pid}.`),
  );
}
