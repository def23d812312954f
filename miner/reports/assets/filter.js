// The one filter that governs the table, the charts and the changes.

const ROUNDING = 1e-10; // so that a bound of 29% lets 29 of 100 through

function chosenTerms() {
  if (!view.tag) return [];
  const found = new Set(wholeTags(view.tag));
  return [{ text: view.tag, where: view.side, tags: found, isWhole: found.size > 0 }];
}

function currentFilter() {
  const terms = [...chosenTerms(), ...searchTerms(view.q)];
  const bounds = BOUNDS
    .map(({ name, value }) => ({ value, low: parseFloat(view[`min${name}`]), high: parseFloat(view[`max${name}`]) }))
    .filter(({ low, high }) => !Number.isNaN(low) || !Number.isNaN(high));
  const has = (side, term) => side.tags.some((tag) => term.tags.has(tag));
  const hasTags = (rule) => terms.every((term) => (
    (term.where !== "right" && has(rule.left, term)) || (term.where !== "left" && has(rule.right, term))
  ));
  const isWithin = (figures, rule) => bounds.every(({ value, low, high }) => (
    !(value(figures, rule) < low - ROUNDING || value(figures, rule) > high + ROUNDING)
  ));
  const [first] = terms;
  const isAboutOne = first?.isWhole && first.tags.size === 1 && (view.tag || terms.length === 1);
  return {
    terms,
    tag: isAboutOne ? [...first.tags][0] : null,
    hasConsequent: "--then" in run.settings || terms.some((term) => term.where === "right"),
    passes: (rule, figures = rule) => (
      !(view.concise && rule.isRedundant) && hasTags(rule) && isWithin(figures, rule)
    ),
  };
}

let filter = currentFilter();
