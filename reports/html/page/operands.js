// What the origin's op read and wrote, each with a bar that sets its magnitude against the format.

const RULER = { width: 250, height: 18, zero: 7, from: 22, to: 222, bad: 240 };
const NOTABLE_ZEROS = 0.01;

function rulerScale(operands, limits) {
  const magnitudes = operands.map(({ magnitude }) => magnitude).filter(Boolean);
  const extent = extentOf([limits.least, limits.max, ...magnitudes]);
  const exponents = linearScale(extent.map(Math.log10), [RULER.from, RULER.to]);
  return (value) => exponents.at(Math.log10(value));
}

function ruler(...children) {
  const viewBox = `0 0 ${RULER.width} ${RULER.height}`;
  return svg("svg", { class: "ruler", viewBox, "aria-hidden": "true" }, children);
}

function rulerHeading(format, at) {
  const { least, max } = data.formats[format];
  const label = (x, text, anchor) => svg("text", { x, y: 13, "text-anchor": anchor }, text);
  return ruler(
    label(RULER.zero, "0", "middle"),
    label(at(least), sayNumber(least), "start"),
    label((at(least) + at(max)) / 2, `range of ${format}`, "middle"),
    label(at(max), sayNumber(max), "end"),
  );
}

function rulerOf({ magnitude, kinds, zeros, elements }, limits, at) {
  const bar = (className, from, to) =>
    svg("rect", { class: className, x: from, y: 4, width: Math.max(to - from, 1), height: 10 });
  const zerosHeight = Math.max((zeros / elements) * RULER.height, 1);
  return ruler(
    bar("track", at(limits.least), at(limits.max)),
    magnitude > 0 && bar("bar", RULER.from, at(magnitude)),
    zeros > 0 &&
      svg("rect", { class: "bar", x: 2, y: RULER.height - zerosHeight, width: 10, height: zerosHeight }),
    svg("line", { class: "limit", x1: at(limits.max), x2: at(limits.max), y2: RULER.height }),
    kinds && svg("path", { class: "mark", d: markPath(kinds, RULER.bad, 9, 5) }),
  );
}

function valuesOf(operand, finding) {
  const zeros = operand.zeros / operand.elements;
  const zerosMatter = ["underflow", "divide-by-zero"].includes(finding.cause) && !operand.written;
  return [
    operand.non_finite && html("div", {}, kindsBadge(operand.kinds, operand.non_finite)),
    operand.range && `${operand.non_finite ? "the rest " : ""}${operand.range}`,
    zerosMatter &&
      zeros >= NOTABLE_ZEROS &&
      html("div", { class: "bad" }, `${sayShare(zeros)} are zero`),
  ];
}

// Where the formats are the fault, they are what stands out.
function shapeOf(operand, finding) {
  const stressed = finding.cause === "dtype-mismatch" && data.formats[operand.format];
  if (!stressed) return html("code", {}, operand.shape);
  const sizes = operand.shape.slice(operand.format.length);
  return html("code", {}, html("mark", {}, operand.format), sizes);
}

function operandTable(finding) {
  const floats = finding.operands.filter(({ format }) => data.formats[format]);
  const format = narrowestOf(floats.map((operand) => operand.format));
  const limits = finding.cause !== "dtype-mismatch" && data.formats[format];
  const at = limits && rulerScale(floats, limits);
  const rows = finding.operands.map((operand) => [
    operand.written ? "out" : "in",
    [html("code", { class: "name" }, operand.label), shapeOf(operand, finding)],
    valuesOf(operand, finding),
    limits && floats.includes(operand) && rulerOf(operand, limits, at),
  ]);
  const headings = ["", "tensor", "values", limits && rulerHeading(format, at)];
  return html(
    "figure",
    { class: "operands" },
    html("figcaption", {}, `What ${finding.site.op} read and wrote`),
    table(headings, rows),
  );
}
