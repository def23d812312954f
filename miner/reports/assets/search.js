// What the text in the search box means.

const ARROW = /-+>|=>|→/;
const MAX_COMPLETIONS = 12;
// Elsewhere, as in Japanese or Hindi, a mark makes another letter.
const ACCENTS = /(?<=[\p{sc=Latin}\p{sc=Greek}\p{sc=Hebrew}\p{sc=Arabic}])\p{Mn}+/gu;

/** Search ignores case and accents. Going by upper case makes ß match ss. */
const searchable = (text) => text.normalize("NFKD").replace(ACCENTS, "").normalize("NFC").toUpperCase();

for (const tag of tags) tag.key = searchable(tag.name);
const tagsByKey = Map.groupBy(tags, (tag) => tag.key);

const containing = (key) => tags.filter((tag) => tag.key.includes(key));

function wholeTags(text) {
  const exact = tagsByName.get(text.trim());
  return exact ? [exact] : tagsByKey.get(searchable(text.trim()));
}

/** A whole tag means that tag alone. Other text is part of a tag, or else several words. */
function termsOfPhrase(phrase, where) {
  const text = phrase.trim();
  if (!text) return [];
  const exact = wholeTags(text);
  const found = exact ?? containing(searchable(text));
  const words = text.split(/\s+/);
  const term = { text, where, tags: new Set(found), isWhole: Boolean(exact) };
  return found.length || words.length === 1 ? [term] : words.flatMap((word) => termsOfPhrase(word, where));
}

/** Commas part tags, except those within a tag. */
function termsOfSide(text, where) {
  const parts = text.split(",");
  const terms = [];
  while (parts.length) {
    let length = parts.length;
    while (length > 1 && !wholeTags(parts.slice(0, length).join(","))) length--;
    terms.push(...termsOfPhrase(parts.splice(0, length).join(","), where));
  }
  return terms;
}

/** A rule must have one of each term's tags: on the "left", on the "right" or, for "", anywhere. */
function searchTerms(text) {
  const arrow = !wholeTags(text) && ARROW.exec(text);
  if (!arrow) return termsOfSide(text, "");
  return [
    ...termsOfSide(text.slice(0, arrow.index), "left"),
    ...termsOfSide(text.slice(arrow.index + arrow[0].length), "right"),
  ];
}

/** The text with its last tag completed: tags that start so come first, then the commonest. */
function completions(text) {
  const isOneTag = containing(searchable(text)).length > 0;
  const start = isOneTag ? "" : new RegExp(`^(.*(,|${ARROW.source}))?\\s*`).exec(text)[0];
  const key = searchable(text.slice(start.length));
  return containing(key)
    .sort((a, b) => b.key.startsWith(key) - a.key.startsWith(key) || b.count - a.count)
    .slice(0, MAX_COMPLETIONS)
    .map((tag) => start + tag.name);
}

/** The tags that share the most pairs of letters with a misspelt one. */
function nearestTags(text) {
  const pairsOf = (key) => new Set([...`${key} `].map((letter, i, all) => (all[i - 1] ?? " ") + letter));
  const wanted = pairsOf(searchable(text));
  const likeness = (pairs) => (
    (2 * [...pairs].filter((pair) => wanted.has(pair)).length) / (pairs.size + wanted.size)
  );
  return tags
    .map((tag) => ({ tag, score: likeness(pairsOf(tag.key)) }))
    .filter(({ score }) => score >= 0.4)
    .sort((a, b) => b.score - a.score)
    .slice(0, 3)
    .map(({ tag }) => tag);
}
