// Long tags, cut to fit the network and still told apart.

function sharedStart(letters, other) {
  const others = [...other];
  const at = letters.findIndex((letter, i) => letter !== others[i]);
  return at < 0 ? letters.length : at;
}

/** Keeps `kept` letters: those nearest to the start, and to where the name parts from another. */
function shortened(name, others, kept) {
  const letters = [...name];
  const forks = [0, ...others.filter((other) => other !== name).map((other) => sharedStart(letters, other))];
  const distance = (i) => Math.min(...forks.map((fork) => (i < fork ? 1.5 * (fork - i) : i - fork)));
  const keep = new Set([...letters.keys()].sort((a, b) => distance(a) - distance(b)).slice(0, kept));
  return letters.map((letter, i) => (keep.has(i) ? letter : "…")).join("").replace(/…+/g, "…");
}
