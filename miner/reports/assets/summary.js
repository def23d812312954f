// The run's summary, and what the page lacks.

function showSummary() {
  document.title = `${content.title} · run ${run.id}`;
  byId("title").textContent = content.title;
  const when = element("span", {}, `run ${run.id} · ${run.finished}`);
  byId("origin").append(...(run.source ? [isolated(run.source), " · "] : []), when);
  const figures = [
    [whole(run.numProjects), "Projects"],
    [whole(tags.filter((tag) => tag.count).length), "Frequent tags"],
    [whole(run.numRules), "Rules"],
    [percent(run.minCount / (run.numProjects || 1)), `Least support (${counted(run.minCount, "project").replace(" ", "\u00a0")})`],
  ];
  if (content.changes.since) figures.push(changesFigure(content.changes));
  byId("figures").append(...figures.map(([value, ...label]) => (
    element("div", {}, element("dt", {}, ...label), element("dd", {}, value))
  )));
  const settings = Object.entries(run.settings).map((pair) => isolated(pair.join(" ")));
  byId("settings").append(`${counted(run.numItemsets, "frequent itemset")}. Settings: `, ...joined(settings, " · "));
  if (wholeRules.length) {
    const example = wholeRules.reduce((a, b) => (byLeverage(a, b) > 0 ? b : a));
    byId("example").append("How to read a rule: ", ruleTags(example, tagLabel), " says that ", ...ruleInWords(example));
  }
  byId("reading").hidden = !wholeRules.length;
  byId("no-rules").hidden = !run.noRules;
  byId("no-rules").textContent = run.noRules;
  if (wholeRules.length < run.numRules) showLeftOut();
}

function changesFigure({ since, counts, borderline }) {
  const sum = (ofKinds) => Object.values(ofKinds).reduce((a, b) => a + b);
  const jump = () => {
    clearFilter();
    byId("changes-card").scrollIntoView();
    byId("changes-card").focus({ preventScroll: true });
  };
  return [
    button({ class: "link" }, jump, whole(sum(counts) - sum(borderline))),
    `Notable changes since run ${since.id}`,
    note(
      "Rules that came, went or moved by more than chance explains.",
      sum(borderline) ? ` Another ${whole(sum(borderline))} may be chance.` : "",
    ),
  ];
}

function showLeftOut() {
  byId("left-out").hidden = false;
  byId("left-out").textContent = (
    `This page holds ${whole(wholeRules.length)} of the run’s ${counted(run.numRules, "rule")}: the highlights, `
    + "the best rules of two tags, and then those with the highest added value. "
    + `It leaves out ${whole(run.numRules - wholeRules.length)}. The command “miner rules” lists them all.`
  );
}
