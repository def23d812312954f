// A table that shows a page at a time, and is one stop for the Tab key.

const ARROWS = { ArrowRight: [0, 1], ArrowLeft: [0, -1], ArrowDown: [1, 0], ArrowUp: [-1, 0] };

function makeTabStop(table, control) {
  for (const each of table.querySelectorAll("button")) each.tabIndex = each === control ? 0 : -1;
}

function moveInTable(event) {
  if (!ARROWS[event.key] || event.altKey || event.metaKey) return;
  const [down, across] = ARROWS[event.key];
  const rows = [...event.currentTarget.rows].map((row) => [...row.querySelectorAll("button")]);
  const at = rows.findIndex((row) => row.includes(event.target));
  const row = rows[at + down] ?? [];
  row[Math.min(rows[at].indexOf(event.target) + across, row.length - 1)]?.focus();
  event.preventDefault();
}

/** Returns a function that draws a list. The page's number is `view[key]`. */
function pagedTable(id, key, perPage) {
  const table = byId(id);
  let [page, numPages] = [1, 1];
  function turnTo(wanted) {
    const next = Math.max(1, Math.min(numPages, wanted));
    number.value = next;
    changeView({ [key]: next > 1 ? String(next) : "" });
    if (table.getBoundingClientRect().top < 0) table.scrollIntoView();
  }
  const place = element("span");
  const previous = button({ "aria-label": "Previous" }, () => turnTo(page - 1), "‹");
  const next = button({ "aria-label": "Next" }, () => turnTo(page + 1), "›");
  const number = element("input", { type: "number", min: 1, "aria-label": "Page" });
  number.addEventListener("change", () => turnTo(parseInt(number.value, 10) || page));
  byId(`${id}-pages`).append(place, previous, number, next);
  table.addEventListener("keydown", moveInTable);
  table.addEventListener("focusin", ({ target }) => makeTabStop(table, target));

  return (items, toRow) => {
    numPages = Math.max(1, Math.ceil(items.length / perPage));
    page = Math.max(1, Math.min(numPages, parseInt(view[key], 10) || 1));
    const first = (page - 1) * perPage;
    const shown = items.slice(first, first + perPage);
    table.tBodies[0].replaceChildren(...shown.map(toRow));
    table.hidden = !items.length;
    makeTabStop(table, table.querySelector("button:focus") ?? table.querySelector("button"));
    byId(`${id}-pages`).hidden = numPages === 1;
    place.textContent = `${whole(first + 1)}–${whole(first + shown.length)} of ${whole(items.length)}`;
    Object.assign(number, { max: numPages, value: page });
    // Not `disabled`, which would drop the keyboard's focus.
    previous.setAttribute("aria-disabled", page === 1);
    next.setAttribute("aria-disabled", page === numPages);
  };
}
