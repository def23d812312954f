// The run's tags and rules.

const content = JSON.parse(document.getElementById("content").textContent);
const { run } = content;

/** A tag that is not frequent, such as one that only a vanished rule has, has no count. */
const tags = content.tags.map(([name, count]) => ({ name, count }));
const tagsByName = new Map(tags.map((tag) => [tag.name, tag]));

/** `rank` is its place in alphabetical order. */
const sideOf = (places, rank) => ({ tags: places.map((place) => tags[place]), rank });
const tagsOf = (rule) => [...rule.left.tags, ...rule.right.tags];
const namesOf = (side) => side.tags.map((tag) => tag.name);
const sizeOf = (rule) => rule.left.tags.length + rule.right.tags.length;
const keyOf = (rule) => JSON.stringify([namesOf(rule.left), namesOf(rule.right)]);

function measures(both, leftCount, rightCount, n) {
  const excess = both * n - leftCount * rightCount;
  return {
    both,
    leftCount,
    rightCount,
    n,
    support: both / n,
    confidence: both / leftCount,
    addedValue: excess / (leftCount * n),
    lift: (both * n) / (leftCount * rightCount),
    leverage: excess / (n * n),
  };
}

function rulesFrom(columns, n) {
  const sides = columns.sides.map(([places], rank) => sideOf(places, rank));
  return columns.both.map((both, i) => {
    const [left, right] = [columns.left[i], columns.right[i]];
    const rule = measures(both, columns.sides[left][1], columns.sides[right][1], n);
    rule.left = sides[left];
    rule.right = sides[right];
    rule.improvement = columns.improvement[i];
    rule.isRedundant = columns.redundant[i] === 1;
    rule.isProductive = columns.productive[i] === 1;
    return rule;
  });
}

/** Of all projects, as opposed to one segment. */
const wholeRules = rulesFrom(content.rules, run.numProjects);

/** Ties fall as they do in `miner rules`. */
const orderBy = (value, sign = -1) => (a, b) => (
  sign * (value(a) - value(b))
  || b.confidence - a.confidence
  || a.left.rank - b.left.rank
  || a.right.rank - b.right.rank
);

/** Leverage puts first the rules that are both common and strong. */
const byLeverage = (a, b) => b.leverage - a.leverage || b.addedValue - a.addedValue;

/** The walk of `miner rules --highlights`, which comes after the reader's filters. */
function highlightsOf(rules, skipsNone) {
  const seen = new Set();
  const productive = rules.filter((rule) => rule.isProductive);
  return productive.sort(orderBy((rule) => rule.improvement)).filter((rule) => {
    if (!skipsNone && rule.right.tags.some((tag) => seen.has(tag))) return false;
    for (const tag of tagsOf(rule)) seen.add(tag);
    return true;
  });
}

function simplestOf(rules) {
  const fewest = rules.reduce((least, rule) => Math.min(least, sizeOf(rule)), Infinity);
  return rules.filter((rule) => sizeOf(rule) === fewest).sort(byLeverage);
}

// One scale for the whole page, whatever the filter or the segment, with zero in its middle.
const largestAddedValue = wholeRules.reduce((most, rule) => Math.max(most, Math.abs(rule.addedValue)), 0);
const colourLimit = Math.max(0.1, Math.ceil(largestAddedValue * 10) / 10);
const colourOf = (addedValue) => rampColour(addedValue / colourLimit);
