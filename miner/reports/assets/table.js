// The table of rules: which list it shows, and in what order.

const LISTS = {
  highlights: {
    label: "Highlights",
    of: (rules) => highlightsOf(rules, filter.hasConsequent),
    order: "-improvement",
    hint: "Rules in which every tag adds more than chance explains, without variations on one theme. "
      + "Improvement is how far C exceeds that of every simpler rule.",
    none: run.hasHighlights
      ? "None of these rules stands out from chance, so there are no highlights."
      : "An earlier version of miner stored this run, without highlights. Mine again to get them.",
  },
  simple: {
    label: "Simple rules",
    of: simplestOf,
    hint: "The rules with the fewest tags. Those that are both common and strong come first.",
  },
  all: {
    label: "All rules",
    of: (rules) => rules,
    order: "-av",
    hint: "A rule is redundant if a simpler one is at least as confident.",
  },
};

const COLUMNS = {
  if: { label: "If", value: (rule) => rule.left.rank },
  then: { label: "Then", value: (rule) => rule.right.rank },
  projects: { label: "Projects", value: (rule) => rule.both, text: whole },
  s: { label: "S", title: "Support", value: (rule) => rule.support, text: percent },
  c: { label: "C", title: "Confidence", value: (rule) => rule.confidence, text: percent },
  lift: { label: "Lift", value: (rule) => rule.lift, text: (lift) => formatMeasure(lift, 2) },
  av: { label: "AV", title: "Added value", value: (rule) => rule.addedValue, text: signed },
  improvement: { label: "Impr.", title: "Improvement", value: (rule) => rule.improvement, text: signed },
};

const showRules = pagedTable("rules", "page", 15);
const table = { lists: {}, rows: [], order: "" };

const ruleFields = (rule) => ({
  ...sideFields(rule),
  ...figureFields(rule),
  lift: rule.lift,
  improvement: rule.improvement,
  is_redundant: rule.isRedundant,
});

function startTable() {
  for (const [name, list] of Object.entries(LISTS)) {
    list.count = remark("");
    list.tab = button({}, () => changeView({ list: name, sort: "", page: "" }), `${list.label} `, list.count);
    byId("lists").append(list.tab);
  }
  for (const [name, column] of Object.entries(COLUMNS)) {
    // Tags start from A, and figures from the highest.
    const [first, second] = column.text ? [`-${name}`, name] : [name, `-${name}`];
    const sort = () => changeView({ sort: table.order === first ? second : first, page: "" });
    const control = button({ title: column.title ?? column.label, "aria-label": column.label }, sort, column.label);
    column.header = element("th", { scope: "col", class: column.text ? "number" : "" }, control);
    byId("rules").tHead.rows[0].append(column.header);
  }
  byId("rules").tHead.rows[0].append(element("th", { class: "more", "aria-label": "Details" }));
  byId("rules-download").addEventListener("click", () => download("rules", table.rows.map(ruleFields)));
}

function fillLists(shown) {
  for (const [name, list] of Object.entries(LISTS)) {
    table.lists[name] = list.of(shown);
    list.count.textContent = whole(table.lists[name].length);
  }
}

function chosenList() {
  if (Object.hasOwn(LISTS, view.list)) return view.list;
  if (filter.terms.length) return "simple";
  return table.lists.highlights.length ? "highlights" : "all";
}

function ruleRow(rule, columns) {
  const figures = columns.filter(({ text }) => text).map(({ label, value, text }) => numberCell(label, text(value(rule))));
  for (const cell of figures) cell.addEventListener("click", () => openDetails(rule));
  return element("tr", {}, ...sideCells(rule, rule.isRedundant && "redundant"), ...figures, detailsCell(rule));
}

function drawTable() {
  const name = chosenList();
  const list = LISTS[name];
  const columns = Object.values(COLUMNS).filter((each) => each !== COLUMNS.improvement || name === "highlights");
  const columnOf = (order) => columns.find((each) => each === COLUMNS[order.replace(/^-/, "")]);
  table.order = columnOf(view.sort) ? view.sort : list.order ?? "";
  const [sorted, isFalling] = [columnOf(table.order), table.order.startsWith("-")];
  table.rows = sorted ? table.lists[name].toSorted(orderBy(sorted.value, isFalling ? -1 : 1)) : table.lists[name];

  for (const each of Object.values(LISTS)) each.tab.setAttribute("aria-pressed", each === list);
  for (const column of Object.values(COLUMNS)) {
    column.header.hidden = !columns.includes(column);
    column.header.ariaSort = column === sorted ? ["ascending", "descending"][Number(isFalling)] : null;
  }
  showRules(table.rows, (rule) => ruleRow(rule, columns));
  byId("rules-hint").textContent = list.hint;
  byId("rules-hint").hidden = byId("rules-download").hidden = !table.rows.length;
  byId("rules-empty").hidden = table.rows.length > 0;
  if (!table.rows.length) byId("rules-empty").replaceChildren(...(table.lists.all.length ? [list.none] : whyNoMatch()));
}

/** A typo, a tag with no rules, or a filter that is too narrow. */
function whyNoMatch() {
  const isInRules = (term) => population().some((rule) => tagsOf(rule).some((tag) => term.tags.has(tag)));
  if (!population().length) return ["This page has no rules for this choice. Try another segment."];
  const lost = filter.terms.find((term) => !isInRules(term));
  if (!lost) return ["No rule matches all of the filter. Loosen it, or choose Show all."];
  const [tag] = lost.tags;
  const least = counted(run.minCount, "project");
  if (tag) {
    const segment = segmentOf(view.segment);
    const isCut = population().length < (segment ?? run).numRules;
    const where = isCut ? "that this page holds" : `of this ${segment ? "segment" : "run"}`;
    return [tagLabel(tag), tag.count
      ? ` is a tag of ${counted(tag.count, "project")}, but it is in no rule ${where}.`
      : ` is not frequent among all projects, and it is in no rule ${where}.`];
  }
  const near = nearestTags(lost.text).map(tagButton);
  return [
    "No frequent tag matches “", isolated(lost.text),
    `”. It is misspelt, ${"--exclude" in run.settings ? "the run excluded it, " : ""}or it is in fewer than ${least}.`,
    near.length ? element("p", {}, "Did you mean ", tagList(...near), "?") : "",
  ];
}
