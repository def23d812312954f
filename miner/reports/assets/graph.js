// Which tags and links the network shows: few enough to read.

const LINKS_PER_TAG = 2;

const isPair = (rule) => sizeOf(rule) === 2;
const attracts = (rule) => rule.addedValue > 0;

/**
 * The tags of the leading rules, and links between them. Pairs come first, because a larger
 * rule does not say which of its tags does the work.
 */
function chooseGraph(shown, maxTags) {
  const chosen = new Set();
  const links = [];
  const degrees = new Map();
  const degree = (tag) => degrees.get(tag) ?? 0;

  function link(from, to, rule, isAside) {
    if (links.some((each) => [from, to].includes(each.from) && [from, to].includes(each.to))) return;
    links.push({ from, to, rule, isAside });
    for (const tag of [from, to]) degrees.set(tag, degree(tag) + 1);
  }

  function addTags(candidates) {
    for (const rule of candidates.sort(byLeverage)) {
      if (chosen.size === maxTags) return;
      const added = tagsOf(rule).filter((tag) => !chosen.has(tag));
      if (!added.length || chosen.size + added.length > maxTags) continue;
      added.forEach((tag) => chosen.add(tag));
      for (const from of rule.left.tags) for (const to of rule.right.tags) link(from, to, rule, false);
    }
  }

  function addLinks(candidates, isAside) {
    for (const rule of candidates) {
      const [from, to] = tagsOf(rule);
      const isNeeded = Math.min(degree(from), degree(to)) < LINKS_PER_TAG;
      if (chosen.has(from) && chosen.has(to) && isNeeded) link(from, to, rule, isAside);
    }
  }

  const attracting = shown.filter(attracts);
  const pairs = attracting.filter(isPair).sort(orderBy((rule) => rule.addedValue));
  addTags([...pairs]);
  addLinks(pairs, false);
  // Larger rules only step in where the filter leaves few pairs.
  if (chosen.size < maxTags / 4) addTags(attracting.filter((rule) => !isPair(rule)));
  // Links among a chosen tag's neighbours sort them into groups.
  if (filter.tag) {
    addLinks(population().filter((rule) => isPair(rule) && attracts(rule) && !tagsOf(rule).includes(filter.tag)), true);
  }
  return { tags: [...chosen], links };
}
