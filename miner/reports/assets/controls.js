// The bar of filters.

const TYPING_PAUSE = 150; // milliseconds

function afterPause(action) {
  let timer;
  return () => {
    clearTimeout(timer);
    timer = setTimeout(action, TYPING_PAUSE);
  };
}

/** Fields whose text has not reached the view yet. */
const unsent = new Set();
const fields = () => byId("filters").querySelectorAll("[name]");

function boundRow({ name, label }) {
  const field = (end, word) => element("input", {
    name: end + name, type: "number", step: "any", placeholder: end, "aria-label": `${label}, ${word}`,
  });
  return [element("span", {}, label), field("min", "at least"), field("max", "at most")];
}

function startControls() {
  byId("bounds").append(...BOUNDS.flatMap(boundRow));
  const send = (field, isTyped) => {
    if (!unsent.delete(field)) return;
    const value = field.type === "checkbox" && !field.checked ? "" : field.value;
    changeView({ [field.name]: value }, isTyped ? field : null);
  };
  for (const field of fields()) {
    const isTyped = field.matches("[type=search], [type=number]");
    const sendSoon = afterPause(() => send(field, true));
    field.addEventListener("input", () => {
      unsent.add(field);
      if (isTyped) sendSoon();
      else send(field, false);
    });
  }
  byId("search").addEventListener("input", ({ target }) => {
    byId("completions").replaceChildren(...completions(target.value).map((value) => element("option", { value })));
  });

  const clearing = (keys) => () => {
    changeView(blank(keys));
    byId("explorer").focus({ preventScroll: true });
  };
  byId("selected").addEventListener("click", clearing(["tag", "side"]));
  byId("reset").addEventListener("click", clearing(FILTER_KEYS));
  byId("details-close").addEventListener("click", closeDetails);
  document.addEventListener("click", ({ target }) => {
    if (!byId("more").contains(target)) byId("more").open = false;
  });
  // Escape takes away one thing: the bounds' panel, a rule's details, or the filter.
  document.addEventListener("keydown", (event) => {
    if (event.key !== "Escape" || event.isComposing) return;
    event.preventDefault();
    if (byId("more").open) byId("more-title").click();
    else if (!byId("details").hidden) closeDetails();
    else {
      unsent.clear();
      byId("search").value = "";
      clearFilter();
    }
  });
}

function drawControls(numShown, numRules) {
  for (const field of fields()) {
    if (field.type === "checkbox") field.checked = view[field.name] !== "";
    // Assigning even the same text would move the cursor.
    else if (!unsent.has(field) && field.value !== view[field.name]) field.value = view[field.name];
    if (field.selectedIndex < 0) field.selectedIndex = 0;
  }
  const numBounds = [...BOUND_KEYS, "concise"].filter((key) => view[key]).length;
  byId("more-count").textContent = numBounds || "";
  byId("selection").hidden = !view.tag;
  byId("selected").replaceChildren(isolated(view.tag));
  byId("reset").hidden = !isFiltered();
  byId("matches").textContent = (numShown < numRules ? `${whole(numShown)} of ` : "") + counted(numRules, "rule");
}
