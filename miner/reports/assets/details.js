// One rule in words, in a panel that is always on the screen.

let detailsOpener = null;

function openDetails(rule) {
  detailsOpener = document.activeElement;
  changeView({ rule: keyOf(rule) }, "rule");
  byId("details").focus({ preventScroll: true });
}

function closeDetails() {
  changeView({ rule: "" }, "rule");
  detailsOpener?.focus({ preventScroll: true });
}

const detailsCell = (rule) => element(
  "td", { class: "more" }, button({ "aria-label": "Details", title: "Details" }, () => openDetails(rule), "›"),
);

function drawDetails() {
  const isChosen = (rule) => keyOf(rule) === view.rule;
  const own = view.rule && population().find(isChosen);
  // In a comparison, it may be a rule of the other segment alone.
  const rule = own || (view.rule && segmentOf(view.versus)?.rules().find(isChosen));
  byId("details").hidden = !rule;
  if (!rule) return;
  const segment = segmentOf(own ? view.segment : view.versus);
  const figures = ruleFigures(rule);
  figures.append(` · lift ${formatMeasure(rule.lift, 2)}`);
  if (rule.improvement !== null) figures.append(` · improvement ${signed(rule.improvement)}`);
  const words = element("p", {}, ...(segment ? ["In ", isolated(segment.label), ", "] : []), ...ruleInWords(rule));
  byId("details-rule").replaceChildren(ruleTags(rule, tagButton), words, figures);
  drawBySegment(rule);
}
