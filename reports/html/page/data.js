// The embedded data, with its citations resolved, and how its figures are put into words.

const data = JSON.parse(document.getElementById("data").textContent);
const report = data.report;
const textAt = (index) => (index === null ? "" : data.texts[index]);

const sites = data.sites.map((row) => {
  const [op, module, place, code] = row.map(textAt);
  return { op, module, place, code };
});

const findings = data.findings.map((extra, index) => ({
  ...report.findings[index],
  ...extra,
  site: sites[extra.site],
  origin_kinds: kindsNamed(report.findings[index].kind),
}));
const firstFinding = findings[0];

// A set of kinds of non-finite value is a number, with a bit for each.
const NAN = 1;
const POS_INF = 2;
const NEG_INF = 4;
const KINDS = [
  { bit: NAN, name: "NaN" },
  { bit: POS_INF, name: "+Inf" },
  { bit: NEG_INF, name: "-Inf" },
];

function kindsNamed(name) {
  const index = ["nan", "+inf", "-inf"].indexOf(name);
  return index < 0 ? 0 : 1 << index;
}

// A row has a magnitude for each column, negative if nothing ran, and may have a digit of kinds.
function cellOf(row, column) {
  return { magnitude: row.magnitudes[column], kinds: Number(row.kinds?.[column] ?? 0) };
}

function sayKinds(kinds) {
  return KINDS.filter(({ bit }) => kinds & bit)
    .map(({ name }) => name)
    .join(" and ");
}

// As the text report does: 212, 0.031, 65504, 1.9e6.
function sayNumber(value) {
  const size = Math.abs(value);
  if (size >= 999.5 && size < 1e5) return value.toFixed(0);
  if (size === 0 || (size >= 1e-4 && size < 1e5)) return String(Number(value.toPrecision(3)));
  const [digits, exponent] = value.toExponential(2).split("e");
  return `${Number(digits)}e${Number(exponent)}`;
}

function sayCount(count) {
  return count.toLocaleString("en-US");
}

function sayCounted(count, noun) {
  return `${sayCount(count)} ${noun}${count === 1 ? "" : "s"}`;
}

// Only none is 0%, and only all is 100%.
function sayShare(share) {
  if (share > 0 && share < 0.01) return "<1%";
  return share > 0.99 && share < 1 ? ">99%" : `${Math.round(share * 100)}%`;
}

function saySteps([first, last]) {
  return first === last ? `step ${first}` : `steps ${first} to ${last}`;
}

function sayCell({ magnitude, kinds }) {
  if (magnitude < 0) return "did not run";
  if (!kinds) return sayNumber(magnitude);
  return magnitude ? `${sayKinds(kinds)}; the rest up to ${sayNumber(magnitude)}` : sayKinds(kinds);
}

function saySite({ op, module, place }) {
  return [op, module && `in ${module}`, place && `(${place})`].filter(Boolean).join(" ");
}

function shortened(text, most) {
  return text.length > most ? `…${text.slice(1 - most)}` : text;
}

// The index of the column that holds a step, else of the last.
function columnOf(columns, step) {
  const index = columns.findIndex(([, last]) => last >= step);
  return index < 0 ? columns.length - 1 : index;
}
