// Scales, their ticks, and the shapes that tell kinds of non-finite value apart without colour.

const MOST_TICKS = 6;

// A limit that is further than this from the values would flatten them, so it is only named.
const LIMIT_REACH = 1e8;

function extentOf(values) {
  const least = values.reduce((a, b) => Math.min(a, b), Infinity);
  const greatest = values.reduce((a, b) => Math.max(a, b), -Infinity);
  return values.length ? [least, greatest] : [1, 1];
}

function roundStep(rough) {
  const power = 10 ** Math.floor(Math.log10(rough));
  return power * [1, 2, 5, 10].find((factor) => factor * power >= rough);
}

function multiplesBetween(low, high, step) {
  const multiples = [];
  for (let count = Math.ceil(low / step); count * step <= high; count++)
    multiples.push(count * step);
  return multiples;
}

// A scale has `at`, from a value to a coordinate between `from` and `to`, and `ticks`.
function linearScale([low, high], [from, to], leastStep = 0) {
  if (low === high) [low, high] = [low - 1, high + 1];
  const step = Math.max(roundStep((high - low) / MOST_TICKS), leastStep);
  return {
    at: (value) => from + ((value - low) / (high - low)) * (to - from),
    ticks: multiplesBetween(low, high, step),
  };
}

// It begins at a power of ten, and spans at least one more.
function logScale([low, high], coordinates) {
  const bottom = Math.floor(Math.log10(low));
  const top = Math.max(Math.log10(high) + 0.1, bottom + 1);
  const exponents = linearScale([bottom, top], coordinates, 1);
  return {
    at: (value) => exponents.at(Math.log10(value)),
    ticks: exponents.ticks.map((exponent) => Number(`1e${exponent}`)),
  };
}

// The limits of these formats, each marked `near` if it is worth drawing beside these values.
function limitsOf(formats, [least, greatest]) {
  return formats
    .filter((name) => data.formats[name])
    .flatMap((name) => {
      const { max, normal } = data.formats[name];
      const near = max < greatest * LIMIT_REACH;
      const upper = { value: max, label: `${name} ends at ${sayNumber(max)}`, near, upper: true };
      const lower = { value: normal, label: `${name} loses precision below ${sayNumber(normal)}` };
      return least < normal * 16 ? [upper, { ...lower, near: true }] : [upper];
    });
}

function narrowestOf(formats) {
  const floats = formats.filter((name) => data.formats[name]);
  return floats.sort((a, b) => data.formats[a].max - data.formats[b].max)[0];
}

// A cross for NaN, and for Inf a triangle that points its way.
function markPath(kinds, x, y, size) {
  if (kinds & NAN) {
    const side = 2 * size;
    return `M${x - size} ${y - size}l${side} ${side}m0 ${-side}l${-side} ${side}`;
  }
  const rise = kinds & POS_INF ? size : -size;
  return `M${x} ${y - rise}l${size} ${2 * rise}h${-2 * size}z`;
}

function markIcon(kinds) {
  const mark = svg("path", { class: "mark", d: markPath(kinds, 6, 6, 4) });
  return svg("svg", { class: "icon", viewBox: "0 0 12 12", "aria-hidden": "true" }, mark);
}

function kindsBadge(kinds, text = sayKinds(kinds)) {
  return html("span", { class: "bad" }, markIcon(kinds), text);
}

// Where a pointer is, in the coordinates of an SVG element.
function pointerIn(element, event) {
  return new DOMPoint(event.clientX, event.clientY).matrixTransform(
    element.getScreenCTM().inverse(),
  );
}

function clamped(value, low, high) {
  return Math.min(Math.max(value, low), high);
}
