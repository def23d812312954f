// What the reader has chosen. It lives in the address, so reload, Back and a sent link restore it.

const BOUNDS = [
  { name: "S", label: "Support, %", value: (figures) => figures.support * 100 },
  { name: "C", label: "Confidence, %", value: (figures) => figures.confidence * 100 },
  { name: "AV", label: "Added value", value: (figures) => figures.addedValue },
  { name: "Lift", label: "Lift", value: (figures) => figures.lift },
  { name: "Size", label: "Tags in the rule", value: (_, rule) => sizeOf(rule) },
];
const BOUND_KEYS = BOUNDS.flatMap(({ name }) => [`min${name}`, `max${name}`]);
const FILTER_KEYS = ["tag", "side", "q", "concise", "segment", "versus", ...BOUND_KEYS];
const VIEW_KEYS = [...FILTER_KEYS, "list", "sort", "page", "kind", "changesPage", "versusPage", "rule"];

const blank = (keys) => Object.fromEntries(keys.map((key) => [key, ""]));
const encoded = (values, keys) => String(new URLSearchParams(
  keys.filter((key) => values[key] !== "").map((key) => [key, values[key]]),
));

/** Every value is text, and empty for the default. */
const view = blank(VIEW_KEYS);
let typingIn = null;

function readAddress() {
  const given = new URLSearchParams(location.hash.slice(1));
  for (const key of VIEW_KEYS) view[key] = given.get(key) ?? "";
  document.dispatchEvent(new Event("view"));
}

/** All that is typed into one `field` is one step for Back. */
function changeView(changes, field = null) {
  const next = { ...view, ...changes };
  if (encoded(next, VIEW_KEYS) === encoded(view, VIEW_KEYS)) return;
  if (encoded(next, FILTER_KEYS) !== encoded(view, FILTER_KEYS)) {
    Object.assign(next, blank(["page", "changesPage", "versusPage", "rule"]));
  }
  // In full, as a notebook's frame would resolve a bare fragment against its parent.
  const address = new URL(location.href);
  address.hash = encoded(next, VIEW_KEYS);
  history[field && field === typingIn ? "replaceState" : "pushState"](null, "", address);
  typingIn = field;
  readAddress();
}

window.addEventListener("popstate", () => {
  typingIn = null;
  readAddress();
});

const isFiltered = () => encoded(view, FILTER_KEYS) !== "";
const clearFilter = () => isFiltered() && changeView(blank(FILTER_KEYS));

// Choosing a tag moves things, so the rest of a double click would land on something else.
let hasJustChosen = false;
for (const type of ["mousedown", "click"]) {
  document.addEventListener(type, (event) => {
    if (event.detail < 2) hasJustChosen = false;
    if (!hasJustChosen) return;
    event.stopPropagation();
    event.preventDefault();
  }, true);
}

function toggleTag(tag) {
  hasJustChosen = true;
  changeView({ ...blank(["side", "q", "list", "sort"]), tag: tag.name === view.tag ? "" : tag.name });
}
