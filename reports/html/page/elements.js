// Builds elements. Strings become text nodes, never markup, so no name in a trace can be code.

function filled(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") {
      element.addEventListener(name, value);
    } else if (value !== false && value !== null && value !== undefined) {
      element.setAttribute(name, value === true ? "" : value);
    }
  }
  for (const child of children.flat(Infinity)) {
    if (child) element.append(child);
  }
  return element;
}

// An attribute that is a function listens for that event. Children that are falsy are left out.
function html(tag, attributes = {}, ...children) {
  return filled(document.createElement(tag), attributes, children);
}

function svg(tag, attributes = {}, ...children) {
  return filled(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
}

function section(id, title, ...children) {
  return html("section", { id }, html("h2", {}, title), children);
}

function remark(text) {
  return html("p", { class: "remark" }, text);
}

function table(headings, rows) {
  const cells = (tag, contents) => contents.map((content) => html(tag, {}, content));
  const head = html("thead", {}, html("tr", {}, cells("th", headings)));
  const body = html(
    "tbody",
    {},
    rows.map((row) => html("tr", {}, cells("td", row))),
  );
  return html("div", { class: "scrolls", tabindex: 0 }, html("table", {}, head, body));
}

// `entries` are pairs of a label and its content.
function labelled(entries) {
  const pairs = entries.map(([label, content]) => [html("dt", {}, label), html("dd", {}, content)]);
  return entries.length > 0 && html("dl", {}, pairs);
}

// Its contents are built when it is first opened.
function folded(summary, build) {
  const details = html("details", {}, html("summary", {}, summary));
  details.addEventListener("toggle", () => filled(details, {}, [build()]), { once: true });
  return details;
}

// `options` are pairs of a value and its text.
function choice(label, options, chosen, choose) {
  const items = options.map(([value, text]) =>
    html("option", { selected: value === chosen }, text),
  );
  const change = (event) => choose(options[event.target.selectedIndex][0]);
  return html("label", {}, label, html("select", { change, "aria-label": label }, items));
}

function searchBox(label, search) {
  const input = (event) => search(event.target.value.toLowerCase().split(/\s+/).filter(Boolean));
  return html("label", {}, label, html("input", { type: "search", input }));
}

function hasAll(text, words) {
  const lower = text.toLowerCase();
  return words.every((word) => lower.includes(word));
}
