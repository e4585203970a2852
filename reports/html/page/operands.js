// What the origin's op read and wrote, each with a bar that sets its magnitude against the format.

const RULER = { width: 320, height: 18, zero: 7, from: 24, to: 292, bad: 310 };
const CAUSES_OF_ZEROS = ["underflow", "divide-by-zero"];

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
  const roomy = at(max) - at(least) > (RULER.to - RULER.from) * 0.7;
  return ruler(
    label(RULER.zero, "0", "middle"),
    roomy && [label(at(least), sayNumber(least), "start"), label(at(max), sayNumber(max), "end")],
    label((at(least) + at(max)) / 2, `range of ${format}`, "middle"),
  );
}

// Zeros have a column of their own, as tall as their share.
function rulerOf({ magnitude, kinds, zeros, elements }, limits, at, zerosMatter) {
  const bar = (className, from, to) =>
    svg("rect", { class: className, x: from, y: 4, width: Math.max(to - from, 1), height: 10 });
  const height = Math.max((zeros / elements) * RULER.height, 1);
  return ruler(
    bar("track", at(limits.least), at(limits.max)),
    magnitude > 0 && bar("bar", RULER.from, at(magnitude)),
    zerosMatter &&
      svg("rect", { class: "culprit", x: 1, y: RULER.height - height, width: 12, height }),
    svg("line", { class: "limit", x1: at(limits.max), x2: at(limits.max), y2: RULER.height }),
    kinds && svg("path", { class: "mark", d: markPath(kinds, RULER.bad, 9, 5) }),
  );
}

function sayZeros(zeros, elements) {
  return elements === 1 ? "zero" : `${sayShare(zeros / elements)} are zero`;
}

function valuesOf({ non_finite, kinds, range, zeros, elements }, zerosMatter) {
  const bad = non_finite || (zerosMatter && sayZeros(zeros, elements));
  return [
    bad && html("div", {}, kinds ? kindsBadge(kinds, bad) : html("span", { class: "bad" }, bad)),
    non_finite && range ? `the rest ${range}` : range,
  ];
}

function doZerosMatter({ written, zeros, elements }, cause) {
  const allZero = cause === "invalid" && zeros === elements;
  return !written && zeros > 0 && (CAUSES_OF_ZEROS.includes(cause) || allZero);
}

function operandTable(finding, floats) {
  const format = narrowestOf(floats.map((operand) => operand.format));
  const limits = finding.cause !== "precision-loss" && data.formats[format];
  const at = limits && rulerScale(floats, limits);
  const rows = finding.operands.map((operand) => {
    const { written, label, shape } = operand;
    const zerosMatter = doZerosMatter(operand, finding.cause);
    return [
      written ? "out" : "in",
      [html("code", { class: "name" }, label), html("code", {}, shape)],
      [
        limits && floats.includes(operand) && rulerOf(operand, limits, at, zerosMatter),
        valuesOf(operand, zerosMatter),
      ],
    ];
  });
  return table(["", "tensor", limits ? rulerHeading(format, at) : "values"], rows);
}

// One input of each format, and where it came from.
function mismatchOf(floats) {
  const ofEachFormat = new Map(floats.map((operand) => [operand.format, operand]));
  const cards = [...ofEachFormat.values()].map(({ label, format, shape, writer }) =>
    html(
      "div",
      {},
      html("mark", {}, format),
      html("code", {}, ` ${label} ${shape.slice(format.length)}`),
      writer && html("div", {}, `from ${writer}`),
    ),
  );
  const unequal = (card, index) => [index > 0 && html("b", {}, "≠"), card];
  return cards.length > 1 && html("div", { class: "mismatch" }, cards.map(unequal));
}

// A finding that was made from a site's ranges has no op of its own.
function operandsFigure(finding) {
  if (!finding.op_id) return null;
  const floats = finding.operands.filter(({ format }) => data.formats[format]);
  const mismatch = finding.cause === "dtype-mismatch" && mismatchOf(floats);
  const writes = finding.operands.some(({ written }) => written);
  return html(
    "figure",
    { class: "operands" },
    html("figcaption", {}, `What ${finding.site.op} ${writes ? "read and wrote" : "was given"}`),
    mismatch || operandTable(finding, floats),
  );
}
