// Puts the page together.

function themeButton() {
  const root = document.documentElement;
  const isDark = () =>
    root.style.colorScheme
      ? root.style.colorScheme === "dark"
      : matchMedia("(prefers-color-scheme: dark)").matches;
  const click = () => {
    root.style.colorScheme = isDark() ? "light" : "dark";
  };
  return html("button", { click }, "Light or dark");
}

function navigation(sections) {
  const links = sections.map((each) => {
    const title = each.querySelector("h2")?.textContent ?? "Answer";
    return html("a", { href: `#${each.id}` }, title);
  });
  return html("nav", {}, html("strong", {}, "nantrace"), links, themeButton());
}

// The text report moves last, so that it still shows if something before it fails.
function showPage() {
  const ofProcess = data.ranges ? [rangesSection, trainingSection, ranksSection, opsSection] : [];
  const sections = [
    answerSection(),
    otherFindings(),
    headroomSection(),
    ...ofProcess.map((build) => build()),
    coverageSection(document.getElementById("text-report")),
  ].filter(Boolean);
  document.body.prepend(navigation(sections), html("main", {}, sections));
}

showPage();
