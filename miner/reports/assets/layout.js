// Where the network's labels go. The same graph always gets the same picture.

const GOLDEN_ANGLE = Math.PI * (3 - Math.sqrt(5));
const CLEARANCE = 16;

/** The number of links between each two nodes. Unlinked groups keep a modest distance. */
function hops(count, ends) {
  const apart = Array.from({ length: count }, (_, i) => (
    Array.from({ length: count }, (_, j) => (i === j ? 0 : Infinity))
  ));
  for (const [i, j] of ends) apart[i][j] = apart[j][i] = 1;
  for (let via = 0; via < count; via++) {
    for (const row of apart) row.forEach((d, j) => { row[j] = Math.min(d, row[via] + apart[via][j]); });
  }
  const unlinked = Math.max(2, Math.sqrt(count) * 0.7);
  return apart.map((row) => row.map((d) => (d === Infinity ? unlinked : d)));
}

/** Points whose distances come close to `apart`: stress, minimised one pair at a time. */
function stressed(apart) {
  const points = apart.map((_, i) => (
    [Math.cos, Math.sin].map((along) => Math.sqrt(i) * along(i * GOLDEN_ANGLE))
  ));
  for (let step = 30; step > 0.02; step *= 0.95) {
    points.forEach((a, i) => points.slice(0, i).forEach((b, j) => {
      const [dx, dy] = [a[0] - b[0], a[1] - b[1]];
      const length = Math.hypot(dx, dy) || 1e-6;
      const pull = (Math.min(1, step / apart[i][j] ** 2) * (length - apart[i][j])) / (2 * length);
      a[0] -= dx * pull;
      a[1] -= dy * pull;
      b[0] += dx * pull;
      b[1] += dy * pull;
    }));
  }
  return points;
}

/** The nth point of a spiral that fills the plane evenly. */
const spiral = (centre, n, spacing) => ({
  x: centre.x + spacing * Math.sqrt(n) * Math.cos(n * GOLDEN_ANGLE),
  y: centre.y + spacing * Math.sqrt(n) * Math.sin(n * GOLDEN_ANGLE),
});

/** Positive on one side of the line from a to b, and negative on the other. */
const turn = (a, b, point) => (b.x - a.x) * (point.y - a.y) - (b.y - a.y) * (point.x - a.x);

const crosses = ({ from: a, to: b }, { from: c, to: d }) => (
  turn(a, b, c) * turn(a, b, d) < 0 && turn(c, d, a) * turn(c, d, b) < 0
);

function passesUnder({ from: a, to: b }, node) {
  if (node === a || node === b) return false;
  const [across, down] = [node.width / 2 + 3, node.height / 2 + 3];
  return (
    Math.abs(a.x + b.x - 2 * node.x) < Math.abs(a.x - b.x) + 2 * across
    && Math.abs(a.y + b.y - 2 * node.y) < Math.abs(a.y - b.y) + 2 * down
    && Math.abs(turn(a, b, node)) < across * Math.abs(a.y - b.y) + down * Math.abs(a.x - b.x)
  );
}

function hasRoom(node, others, width, height) {
  return (
    Math.abs(node.x - width / 2) <= (width - node.width) / 2 - 2
    && Math.abs(node.y - height / 2) <= (height - node.height) / 2 - 2
    && others.every((other) => (
      other === node
      || Math.abs(node.x - other.x) >= (node.width + other.width) / 2 + 1.5 * CLEARANCE
      || Math.abs(node.y - other.y) >= (node.height + other.height) / 2 + CLEARANCE
    ))
  );
}

/** In pixels that a move is worth. An arrow under a label is worst: it reads as a false link. */
function tangle(node, nodes, edges) {
  let cost = Math.hypot(node.x - node.home.x, node.y - node.home.y);
  for (const edge of edges) {
    const under = edge.isAside ? 150 : 500;
    if (edge.from === node || edge.to === node) {
      for (const other of nodes) if (passesUnder(edge, other)) cost += under;
      for (const other of edges) if (crosses(edge, other)) cost += 30;
    } else if (passesUnder(edge, node)) cost += under;
  }
  return cost;
}

function untangle(nodes, edges, width, height) {
  for (let round = 0; round < 4; round++) {
    for (const node of nodes) {
      let best = { x: node.x, y: node.y };
      let least = tangle(node, nodes, edges);
      // Beyond a distance of `least`, no spot can be better.
      for (let n = round; n < 2000 && 5 * Math.sqrt(n) < least; n += 3) {
        Object.assign(node, spiral(node.home, n, 5));
        const cost = hasRoom(node, nodes, width, height) ? tangle(node, nodes, edges) : Infinity;
        if (cost < least) [best, least] = [{ x: node.x, y: node.y }, cost];
      }
      Object.assign(node, best);
    }
  }
}

/** Gives each node an x and y, where it covers no other. Returns what found room. */
function placeGraph(nodes, edges, width, height) {
  const ends = edges.map((edge) => [nodes.indexOf(edge.from), nodes.indexOf(edge.to)]);
  const points = stressed(hops(nodes.length, ends));
  const spread = Math.min(1, 0.35 + nodes.length / 16);
  const [across, down] = [0, 1].map((axis) => {
    const values = points.map((point) => point[axis]);
    const [low, high] = [Math.min(...values), Math.max(...values)];
    return values.map((value) => 0.5 + spread * ((value - low) / (high - low || 1) - 0.5));
  });
  const placed = [];
  nodes.forEach((node, i) => {
    node.home = {
      x: node.width / 2 + 3 + across[i] * (width - node.width - 6),
      y: node.height / 2 + 3 + down[i] * (height - node.height - 6),
    };
    for (let n = 0; n < 6000 && placed.at(-1) !== node; n++) {
      if (hasRoom(Object.assign(node, spiral(node.home, n, 4)), placed, width, height)) placed.push(node);
    }
  });
  const joining = edges.filter((edge) => placed.includes(edge.from) && placed.includes(edge.to));
  untangle(placed, joining, width, height);
  return { nodes: placed, edges: joining };
}
