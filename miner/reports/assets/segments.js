// The run's segments: choosing one, and comparing two.

const segments = (content.segments?.list ?? []).map((segment, place) => (
  { ...segment, place, rules: once(() => rulesFrom(segment.rules, segment.numProjects)) }
));
const segmentOf = (label) => segments.find((segment) => segment.label === label);

/** The rules that the filter chooses from. */
const population = () => segmentOf(view.segment)?.rules() ?? wholeRules;

const countedRules = once(() => {
  const { left, right, sides } = content.segments;
  const named = sides.map(([places]) => sideOf(places));
  return new Map(left.map((_, i) => [keyOf({ left: named[left[i]], right: named[right[i]] }), i]));
});

/** A function from a segment to the rule's figures there, frequent or not, if the page has them. */
function figuresBySegment(rule) {
  const { left, right, sides, both } = content.segments;
  const i = countedRules().get(keyOf(rule));
  return i === undefined ? null : ({ place, numProjects }) => (
    measures(both[i][place], sides[left[i]][1][place], sides[right[i]][1][place], numProjects)
  );
}

const showCompared = pagedTable("compared", "versusPage", 10);
let compared = [];

function startSegments() {
  byId("segments").hidden = !segments.length;
  for (const id of ["segment", "versus"]) {
    byId(id).append(...segments.map(({ label }) => element("option", { value: label }, label)));
  }
  byId("compared-download").addEventListener("click", () => download("segments", compared.map((row) => ({
    ...sideFields(row.rule),
    segment: view.segment,
    ...figureFields(row.one),
    other_segment: view.versus,
    ...figureFields(row.other, "_other"),
  }))));
}

function drawSegment() {
  const segment = segmentOf(view.segment);
  byId("versus").hidden = !segment;
  byId("segment-note").hidden = byId("changes-scope").hidden = !view.segment;
  if (!segment) {
    byId("segment-note").replaceChildren("This run has no segment “", isolated(view.segment), "”, so these are all its projects.");
    return;
  }
  for (const option of byId("versus").options) option.disabled = option.value === segment.label;
  const held = segment.rules().length;
  byId("segment-note").replaceChildren(
    element("b", {}, isolated(segment.label)),
    ` has ${counted(segment.numProjects, "project")} and ${counted(segment.numRules, "rule")}. `,
    `A rule there needs ${counted(segment.minCount, "project")}.`,
    held < segment.numRules ? ` This page holds ${whole(held)} of those rules; “miner rules --segment” lists all.` : "",
  );
}

/** The rules of either segment. A difference weighs as much as the smaller group that shows it. */
function compare(first, second) {
  const rules = new Map([...second.rules(), ...first.rules()].map((rule) => [keyOf(rule), rule]));
  return [...rules.values()].flatMap((rule) => {
    const [one, other] = [first, second].map(figuresBySegment(rule));
    if (![one, other].some((figures) => figures.leftCount && filter.passes(rule, figures))) return [];
    const difference = one.confidence - other.confidence;
    return { rule, one, other, difference, weight: Math.abs(difference) * Math.min(one.leftCount, other.leftCount) || 0 };
  }).sort((a, b) => b.weight - a.weight);
}

function comparedRow({ rule, one, other, difference }) {
  return element(
    "tr",
    {},
    ...sideCells(rule),
    stateCell(view.segment, one),
    stateCell(view.versus, other),
    numberCell("Points", Number.isNaN(difference) ? "–" : signed(difference * 100, 1)),
    detailsCell(rule),
  );
}

function drawCompared() {
  const pair = [view.segment, view.versus].map(segmentOf);
  byId("compared-card").hidden = !pair.every(Boolean) || view.segment === view.versus;
  if (byId("compared-card").hidden) return;
  compared = compare(...pair);
  byId("compared-title").replaceChildren(...joined(pair.map(({ label }) => isolated(label)), " against "));
  byId("compared").querySelectorAll("th.state").forEach((header, i) => {
    header.replaceChildren(isolated(pair[i].label), element("div", { class: "remark" }, counted(pair[i].numProjects, "project")));
  });
  byId("compared-download").hidden = !compared.length;
  byId("compared-empty").hidden = compared.length > 0;
  showCompared(compared, comparedRow);
}
