// Pieces of the page. Tags enter it only as text nodes: nothing here parses markup,
// and the chart library is given no tag.

const byId = (id) => document.getElementById(id);

function filled(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  node.append(...children);
  return node;
}

const element = (name, attributes = {}, ...children) => (
  filled(document.createElement(name), attributes, children)
);
const shape = (name, attributes = {}, ...children) => (
  filled(document.createElementNS("http://www.w3.org/2000/svg", name), attributes, children)
);

function button(attributes, onClick, ...children) {
  const node = element("button", { type: "button", ...attributes }, ...children);
  node.addEventListener("click", onClick);
  return node;
}

/** Set apart, so that a right-to-left tag does not reorder the words around it. */
const isolated = (text) => element("bdi", {}, text);

/** Each tag has a box of its own, as a comma may be part of a tag. */
const tagLabel = (tag) => element("span", { class: "tag" }, isolated(tag.name));

const tagButton = (tag) => button({ class: tag === filter.tag ? "tag chosen" : "tag" }, () => {
  toggleTag(tag);
  // This button has been redrawn, so the keyboard goes on from the filters.
  byId(view.tag ? "selected" : "explorer").focus({ preventScroll: true });
  byId("explorer").scrollIntoView();
}, isolated(tag.name));

const tagList = (...children) => element("span", { class: "tags" }, ...children);
const ruleTags = (rule, toNode) => tagList(...rule.left.tags.map(toNode), "→", ...rule.right.tags.map(toNode));
const remark = (text) => element("span", { class: "remark" }, text);
const note = (...children) => element("p", { class: "note" }, ...children);
const numberCell = (label, text) => element("td", { class: "number", "data-label": label }, text);
const joined = (nodes, between) => nodes.flatMap((node) => [between, node]).slice(1);

const sideCells = (rule, said) => [
  element("td", {}, tagList(...rule.left.tags.map(tagButton))),
  element("td", {}, tagList(...rule.right.tags.map(tagButton), said ? remark(said) : "")),
];

/** A rule's figures in one of two runs or segments, and what else is known of it there. */
function stateCell(label, figures, said) {
  const cell = element("td", { class: "state", "data-label": label });
  if (figures) cell.append(element("div", {}, counted(figures.both, "project")));
  if (figures?.leftCount) {
    cell.append(remark(`C ${percent(figures.confidence)} · AV ${signed(figures.addedValue)}`));
  }
  if (said) cell.append(element("div", { class: "remark" }, isolated(said)));
  return cell;
}

const ruleFigures = (rule) => note([
  counted(rule.both, "project"),
  `S ${percent(rule.support)}`,
  `C ${percent(rule.confidence)}`,
  `AV ${signed(rule.addedValue)}`,
].join(" · "));

function ruleInWords(rule) {
  const side = (which) => joined(which.tags.map(tagLabel), " and ");
  return [
    `${percent(rule.confidence)} of the ${counted(rule.leftCount, "project")} with `, ...side(rule.left),
    " also have ", ...side(rule.right), `, against ${percent(rule.rightCount / rule.n)} of all projects.`,
  ];
}

function showTooltip(x, y, ...children) {
  const tooltip = byId("tooltip");
  tooltip.replaceChildren(...children);
  tooltip.hidden = false;
  const { width, height } = tooltip.getBoundingClientRect();
  const right = document.documentElement.clientWidth - width - 8;
  tooltip.style.left = `${Math.max(8, Math.min(x - width / 2, right))}px`;
  tooltip.style.top = `${y > height + 22 ? y - height - 14 : y + 32}px`;
}

const showRuleTooltip = (x, y, rule) => showTooltip(x, y, ruleTags(rule, tagLabel), ruleFigures(rule));

function hideTooltip() {
  byId("tooltip").hidden = true;
}
