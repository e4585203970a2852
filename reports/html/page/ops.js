// The ops of a recorded step, with a search. Only a page of them is in the document at a time.

const OPS_ON_PAGE = 15;
const OPS_BEFORE_ORIGIN = 4;
const SETUP_STEP = -1;

function opOf([id, site, phase, remarks, rows]) {
  const operands = rows.map(([written, label, shape, range, nonFinite = null]) => ({
    written,
    label: textAt(label),
    shape: textAt(shape),
    range,
    nonFinite: textAt(nonFinite),
  }));
  const finding = findings.find((each) => each.in_shown_process && each.op_id === id);
  const op = {
    id,
    site: sites[site],
    phase: textAt(phase),
    remarks: textAt(remarks),
    operands,
    finding,
  };
  const words = operands.flatMap(({ label, shape, nonFinite }) => [label, shape, nonFinite]);
  return {
    ...op,
    text: [saySite(op.site), op.site.code, op.phase, op.remarks, ...words].join(" "),
  };
}

function operandLine({ written, label, shape, range, nonFinite }) {
  return html(
    "div",
    { class: "operand" },
    html("span", {}, written ? "out" : "in"),
    html("span", {}, label),
    html("span", {}, shape),
    html(
      "span",
      {},
      nonFinite && html("b", { class: "bad" }, nonFinite),
      nonFinite && range && "; the rest ",
      range,
    ),
  );
}

function opCells({ id, site, phase, remarks, operands, finding }) {
  return [
    String(id),
    [
      html("strong", {}, site.op),
      finding && html("mark", {}, `◀ origin of the ${finding.severity}`),
      remarks && html("em", {}, remarks),
      html("div", { class: "remark" }, [site.module, site.place, phase].filter(Boolean).join(", ")),
    ],
    operands.map(operandLine),
  ];
}

function stepRemarks({ step, partly_recorded, left_out }) {
  return [
    partly_recorded &&
      remark(
        `Only some ops of this step were recorded. For all, run with --steps ${step}:${step}.`,
      ),
    left_out > 0 &&
      remark(`${sayCount(left_out)} more did not fit this page; nantrace replay has them.`),
  ];
}

function opsSection() {
  const { recorded, trouble } = data.steps;
  if (!recorded.length) return section("ops", "Ops", remark(trouble ?? "No step was recorded."));

  const view = { words: [], onlyNonFinite: false };
  const list = html("div", {});
  const status = html("output", {});
  const turner = (label, pages) =>
    html("button", { click: () => show(view.first + pages * OPS_ON_PAGE) }, label);
  const [earlier, later] = [turner("Earlier", -1), turner("Later", 1)];

  const matches = (op) =>
    hasAll(op.text, view.words) &&
    (!view.onlyNonFinite || op.operands.some(({ nonFinite }) => nonFinite));
  const show = (first) => {
    const matching = view.ops.filter(matches);
    if (first < matching.length || first <= 0) view.first = Math.max(first, 0);
    const page = matching.slice(view.first, view.first + OPS_ON_PAGE);
    const places = `${sayCount(view.first + 1)} to ${sayCount(view.first + page.length)}`;
    status.textContent = page.length
      ? `${places} of ${sayCounted(matching.length, "op")}`
      : "No op matches.";
    const rows = table(["id", "op", "operands"], page.map(opCells));
    list.replaceChildren(html("div", {}, rows, stepRemarks(view.step)));
  };
  const open = (step) => {
    Object.assign(view, { step, ops: step.ops.map(opOf).sort((a, b) => a.id - b.id) });
    show(view.ops.filter(matches).findIndex(({ finding }) => finding) - OPS_BEFORE_ORIGIN);
  };
  const narrow = (changes) => {
    Object.assign(view, changes);
    show(0);
  };
  open(recorded[0]);

  const steps = recorded
    .toSorted((a, b) => a.step - b.step)
    .map((each) => [each, each.step === SETUP_STEP ? "set-up" : String(each.step)]);
  const change = (event) => narrow({ onlyNonFinite: event.target.checked });
  const controls = html(
    "div",
    { class: "controls" },
    choice("Step", steps, recorded[0], open),
    searchBox("Search", (words) => narrow({ words })),
    html("label", {}, html("input", { type: "checkbox", change }), "Only with NaN or Inf"),
    earlier,
    later,
    status,
  );
  return section("ops", "Ops", controls, list);
}
