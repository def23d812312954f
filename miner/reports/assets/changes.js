// Changes since an earlier run.

const KINDS = ["new", "vanished", "stronger", "weaker"];

const changes = (content.changes.rows ?? []).map(([kind, left, right, before, after, isBorderline, said]) => ({
  kind,
  left: sideOf(left),
  right: sideOf(right),
  before: before && measures(...before),
  after: after && measures(...after),
  isBorderline,
  said,
}));

const showChanges = pagedTable("changes", "changesPage", 10);
const kindButtons = new Map();
let listedChanges = [];

const markRedundant = once(() => {
  const redundant = new Set(wholeRules.filter((rule) => rule.isRedundant).map(keyOf));
  for (const change of changes) change.isRedundant = redundant.has(keyOf(change));
});

const changeRow = (change) => element(
  "tr",
  {},
  ...sideCells(change, change.isBorderline && "borderline"),
  stateCell("Before", change.before, change.kind === "new" && change.said),
  stateCell("After", change.after, change.kind !== "new" && change.said),
);

const changeFields = (change) => ({
  change: change.kind,
  ...sideFields(change),
  ...figureFields(change.before, "_before"),
  ...figureFields(change.after, "_after"),
  is_borderline: change.isBorderline,
  remark: change.said,
});

function describeKind(kind) {
  const { counts, minChange, since } = content.changes;
  const by = minChange ? ` by ${minChange} or more` : "";
  const meaning = {
    new: `that run ${since.id} did not have`,
    vanished: `of run ${since.id} that this run lacks`,
    stronger: `whose added value rose${by}`,
    weaker: `whose added value fell${by}`,
  }[kind];
  const held = changes.filter((change) => change.kind === kind).length;
  const lead = listedChanges.length
    ? `Rules ${meaning}. Notable ones come first, and then those that matter to the most projects.`
    : `There are no rules ${meaning}${held ? " among those that pass the filter" : ""}.`;
  return held < counts[kind]
    ? `${lead} This page holds the first ${whole(held)} of ${whole(counts[kind])}; “miner diff --top all” lists all.`
    : lead;
}

function startChanges() {
  const { missing, since, notes } = content.changes;
  byId("changes-origin").textContent = missing ?? (
    `It finished on ${since.finished}, with ${counted(since.numProjects, "project")} `
    + `and ${counted(since.numRules, "rule")}. `
    + (changes.length
      ? "A change is notable if chance does not explain it, and borderline if it may."
      : "No rule is new, vanished, stronger or weaker.")
  );
  if (missing) return;
  byId("changes-title").textContent = `Changes since run ${since.id}`;
  byId("changes-notes").append(...notes.map((text) => element("p", { class: "notice" }, text)));
  if (!changes.length) return;
  for (const kind of KINDS) kindButtons.set(kind, button({}, () => changeView({ kind, changesPage: "" })));
  byId("kinds").append(...kindButtons.values());
  byId("changes-download").addEventListener("click", () => download("changes", listedChanges.map(changeFields)));
}

/** A change passes the bounds if its figures before or after do. */
function drawChanges() {
  if (!changes.length) return;
  if (view.concise) markRedundant();
  const passing = changes.filter((change) => (
    [change.before, change.after].some((figures) => figures?.leftCount && filter.passes(change, figures))
  ));
  const leading = passing.find((change) => !change.isBorderline) ?? passing[0] ?? changes[0];
  const chosen = KINDS.includes(view.kind) ? view.kind : leading.kind;
  for (const [kind, control] of kindButtons) {
    const alike = passing.filter((change) => change.kind === kind);
    const [total, borderline] = isFiltered()
      ? [alike.length, alike.filter((change) => change.isBorderline).length]
      : [content.changes.counts[kind], content.changes.borderline[kind]];
    if (kind === chosen) listedChanges = alike;
    control.setAttribute("aria-pressed", kind === chosen);
    control.replaceChildren(
      element("span", {}, element("b", {}, whole(total - borderline)), ` ${kind}`),
      remark(`+ ${whole(borderline)} borderline`),
    );
  }
  byId("kind-note").textContent = describeKind(chosen);
  byId("changes-download").hidden = !listedChanges.length;
  showChanges(listedChanges, changeRow);
}
