// Start the page, and redraw it when the view or the window changes.

let shown = [];
const drawn = new Map();

/** Redraw a part only if something that it shows has changed, so that it keeps the focus. */
function redraw(keys, draw) {
  const state = encoded(view, keys);
  if (drawn.get(draw) !== state) draw();
  drawn.set(draw, state);
}

function drawCharts() {
  if (byId("charts").hidden) return;
  drawNetwork(shown);
  // The library is last in the file, so that the rest of the page need not wait for it.
  if (window.Plotly) drawScatter(shown);
}

function applyFilter() {
  filter = currentFilter();
  shown = population().filter((rule) => filter.passes(rule));
  fillLists(shown);
  drawControls(shown.length, population().length);
  drawSegment();
  drawRelated();
  drawCharts();
}

document.addEventListener("view", () => {
  hideTooltip();
  redraw(FILTER_KEYS, applyFilter);
  redraw([...FILTER_KEYS, "list", "sort", "page"], drawTable);
  redraw([...FILTER_KEYS, "kind", "changesPage"], drawChanges);
  redraw([...FILTER_KEYS, "versusPage"], drawCompared);
  drawDetails();
});
document.addEventListener("DOMContentLoaded", () => {
  if (!byId("charts").hidden) drawScatter(shown);
  drawDetails();
});
document.addEventListener("scroll", hideTooltip);

// A phone's window changes height as it scrolls, which moves nothing here.
let drawnWidth = window.innerWidth;
window.addEventListener("resize", afterPause(() => {
  if (drawnWidth === window.innerWidth) return;
  drawnWidth = window.innerWidth;
  drawCharts();
  drawDetails();
}));

const hasRules = wholeRules.length > 0 || segments.some((segment) => segment.numRules);
byId("charts").hidden = byId("rules-card").hidden = !hasRules;
byId("filters").hidden = !hasRules && !changes.length;
showSummary();
startControls();
startSegments();
startTable();
startChanges();
readAddress();
