// The tag network, as SVG, so that each tag is a real button for the keyboard.

const MAX_LABEL_WIDTH = 170; // pixels
const AREA_PER_TAG = 10000; // square pixels

function drawNetwork(shown) {
  const svg = byId("network");
  const hadFocus = svg.contains(document.activeElement);
  const { width, height } = svg.getBoundingClientRect();
  const room = Math.max(8, Math.floor((width * height) / AREA_PER_TAG));
  // Around one tag, every link meets in the middle, which takes more room.
  const graph = chooseGraph(shown, filter.tag ? Math.min(Math.ceil(room * 0.75), 20) : room);
  svg.setAttribute("viewBox", `0 0 ${width} ${height}`);
  svg.replaceChildren();

  const names = graph.tags.map((tag) => tag.name);
  const commonest = Math.max(1, ...graph.tags.map((tag) => tag.count));
  const nodeOf = new Map(graph.tags.map((tag) => [tag, measuredNode(svg, tag, commonest, names)]));
  const links = graph.links.map((link) => ({ ...link, from: nodeOf.get(link.from), to: nodeOf.get(link.to) }));
  const { nodes, edges } = placeGraph([...nodeOf.values()], links, width, height);
  for (const edge of edges) edge.group = edgeShape(edge);
  for (const node of nodes) node.group = nodeShape(node, nodes, edges);
  svg.replaceChildren(...[...edges, ...nodes].map((each) => each.group));

  // The network is one stop for the Tab key.
  const entry = nodes.find((node) => node.tag === filter.tag) ?? nodes[0];
  entry?.group.setAttribute("tabindex", 0);
  if (hadFocus) entry?.group.focus({ preventScroll: true });
  describeNetwork(shown, nodes, edges);
}

function measuredNode(svg, tag, commonest, names) {
  const size = 11.5 + 3.5 * Math.sqrt(tag.count / commonest);
  const text = svg.appendChild(shape("text", { "font-size": size }, tag.name));
  for (let kept = 32; text.getComputedTextLength() > MAX_LABEL_WIDTH; kept--) {
    text.textContent = shortened(tag.name, names, kept);
  }
  return { tag, text, width: text.getComputedTextLength() + 16, height: size + 11 };
}

function nodeShape(node, nodes, edges) {
  const { tag, width, height } = node;
  const group = shape("g", {
    class: "node",
    transform: `translate(${node.x} ${node.y})`,
    role: "button",
    tabindex: -1,
    "aria-label": tag.name,
    "aria-pressed": tag === filter.tag,
  }, shape("rect", { x: -width / 2, y: -height / 2, width, height, rx: height / 2 }), node.text);

  const own = edges.filter((edge) => edge.from === node || edge.to === node);
  const near = new Set([node, ...own.flatMap((edge) => [edge, edge.from, edge.to])]);
  const highlight = (isOn) => {
    for (const each of [...nodes, ...edges]) each.group.classList.toggle("dim", isOn && !near.has(each));
    if (!isOn) return hideTooltip();
    const box = group.getBoundingClientRect();
    return showTooltip(box.x + box.width / 2, box.y, tagLabel(tag), note(shareOf(tag)));
  };
  const choose = () => {
    // In a narrow window, the table above changes its height.
    const top = () => byId("network").getBoundingClientRect().top;
    const before = top();
    toggleTag(tag);
    window.scrollBy(0, top() - before);
  };
  group.addEventListener("pointermove", (event) => highlight(event.pointerType === "mouse"));
  group.addEventListener("pointerleave", () => highlight(false));
  group.addEventListener("focusin", () => highlight(group.matches(":focus-visible")));
  group.addEventListener("focusout", () => highlight(false));
  group.addEventListener("click", choose);
  group.addEventListener("keydown", (event) => {
    if (ARROWS[event.key] && !event.altKey && !event.metaKey) {
      const [down, across] = ARROWS[event.key];
      const next = nodes.at((nodes.indexOf(node) + down + across) % nodes.length).group;
      group.setAttribute("tabindex", -1);
      next.setAttribute("tabindex", 0);
      next.focus();
    } else if (event.key === "Enter" || event.key === " ") choose();
    else return;
    event.preventDefault();
  });
  return group;
}

function edgeShape({ from, to, rule, isAside }) {
  const length = Math.hypot(to.x - from.x, to.y - from.y);
  const [dx, dy] = [(to.x - from.x) / length, (to.y - from.y) / length];
  // The arrow ends at the edge of the label.
  const tip = length - 1 - Math.min(to.width / 2 / Math.abs(dx), to.height / 2 / Math.abs(dy));
  const strength = rule.addedValue / colourLimit;
  // Even the weakest link must show against white.
  const colour = rampColour(0.15 + 0.85 * strength);
  const group = shape(
    "g",
    {
      class: `edge${isAside ? " aside" : ""}${isPair(rule) ? "" : " partial"}`,
      transform: `matrix(${dx} ${dy} ${-dy} ${dx} ${from.x} ${from.y})`,
    },
    shape("line", { x2: tip - 6, stroke: colour, "stroke-width": 1 + 1.5 * strength }),
    shape("path", { d: `M${tip} 0l-8 -4v8z`, fill: colour }),
    shape("rect", { y: -9, width: Math.max(tip, 0), height: 18, fill: "transparent" }),
  );
  group.addEventListener("pointermove", (event) => showRuleTooltip(event.clientX, event.clientY, rule));
  group.addEventListener("pointerleave", hideTooltip);
  group.addEventListener("click", () => openDetails(rule));
  return group;
}

function describeNetwork(shown, nodes, edges) {
  const used = new Set();
  for (const rule of shown) used.add(rule.left).add(rule.right);
  const total = new Set([...used].flatMap((side) => side.tags)).size;
  byId("network-empty").hidden = nodes.length > 0;
  byId("network-empty").textContent = shown.length
    ? "None of these rules has a positive added value, so no tags are linked."
    : "No rule matches.";
  byId("network-note").textContent = nodes.length ? [
    "Arrows are each tag’s leading rules, darker for a higher AV. Larger tags are commoner.",
    edges.some((edge) => !isPair(edge.rule)) ? "Dashed arrows are parts of a rule of more tags." : "",
    edges.some((edge) => edge.isAside) ? "Faint arrows link the tag’s neighbours." : "",
    nodes.length < total ? `Showing ${whole(nodes.length)} of ${counted(total, "tag")}.` : "",
  ].filter(Boolean).join(" ") : "";
}
