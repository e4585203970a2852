// The way from a finding's origin to its symptom. Ops that only passed the value on are counted.

const SYMPTOMS = {
  loss: "the loss",
  parameter: "a parameter",
  gradient: "a gradient",
  "optimizer-state": "optimizer state",
  "module-buffer": "a buffer",
  check: "a check",
  "read-back": "read by the program",
  sampling: "sampling",
};

function link(className, heading, name, detail, kinds) {
  return html(
    "li",
    { class: className },
    html("small", {}, heading),
    html("strong", {}, name),
    html("span", {}, detail),
    kinds && kindsBadge(kinds),
  );
}

function siteLink(className, heading, site, kinds) {
  return link(
    className,
    heading,
    site.op,
    [site.module, site.place].filter(Boolean).join(", "),
    kinds,
  );
}

// What makes a hop worth naming, if anything does.
function newsOf(hop, before) {
  if (hop.rank !== before.rank) return `reached rank ${hop.rank}`;
  if (hop.unchecked && !before.unchecked) return "not checked";
  if (hop.kinds === NAN && before.kinds !== NAN) return "made NaN of it";
  return "";
}

function middleLinks(finding) {
  const links = [];
  let passed = 0;
  const countPassed = () => {
    if (passed) links.push(html("li", { class: "passed" }, sayCounted(passed, "op")));
    passed = 0;
  };
  let before = { rank: finding.rank, kinds: finding.origin_kinds };
  for (const hop of finding.chain) {
    const isLast = hop === finding.chain.at(-1);
    passed += hop.left_out;
    if (isLast && finding.last_hop_only_reads) break;
    const news = newsOf(hop, before) || (isLast && !finding.symptom && "last seen in");
    if (news) {
      countPassed();
      links.push(siteLink("", news, sites[hop.site], hop.kinds));
    } else {
      passed++;
    }
    before = hop;
  }
  countPassed();
  return links;
}

function symptomLink({ what, name, step, kinds }) {
  const allKinds = kinds.reduce((all, kind) => all | kindsNamed(kind), 0);
  return link("end", `seen at step ${step}`, SYMPTOMS[what] ?? what, name, allKinds);
}

function hopTable(chain) {
  const rows = chain.flatMap((hop) => {
    const { op, module, place } = sites[hop.site];
    const gap = hop.left_out ? [["", `${sayCounted(hop.left_out, "op")} not recorded`]] : [];
    return [...gap, [String(hop.step), op, module, place, kindsBadge(hop.kinds)]];
  });
  return table(["step", "op", "module", "line", "holds"], rows);
}

function chainOf(finding) {
  if (!finding.chain.length && !finding.symptom) return null;
  return html(
    "figure",
    { class: "chain" },
    html("figcaption", {}, "From the origin to the damage"),
    html(
      "ol",
      {},
      siteLink("end", `origin, step ${finding.step}`, finding.site, finding.origin_kinds),
      finding.chain_broken && html("li", { class: "passed" }, "out of sight"),
      middleLinks(finding),
      finding.symptom && symptomLink(finding.symptom),
    ),
    finding.chain.length > 0 && folded("Every op on the way", () => hopTable(finding.chain)),
  );
}
