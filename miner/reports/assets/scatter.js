// Support against confidence, drawn by plotly.js.

// SVG works where WebGL does not, as on a remote desktop, but only for so many dots.
const MAX_DOTS = 2000;

const supportRange = (shown) => shown.reduce(
  ([low, high], rule) => [Math.min(low, rule.support), Math.max(high, rule.support)], [1, 0],
);

/** One rule for each cell of the finest grid that allows it, so that no outlier is lost. */
function thinned(shown) {
  if (shown.length <= MAX_DOTS) return shown;
  const [low, high] = supportRange(shown);
  const across = shown.map((rule) => Math.log(rule.support / low) / (Math.log(high / low) || 1));
  for (let size = 120; ; size = Math.floor(size * 0.85)) {
    const cells = new Map();
    shown.forEach((rule, i) => {
      const cell = Math.round(across[i] * size) * (size + 1) + Math.round(rule.confidence * size);
      const rival = cells.get(cell);
      if (!rival || Math.abs(rule.addedValue) > Math.abs(rival.addedValue)) cells.set(cell, rule);
    });
    if (cells.size <= MAX_DOTS) return [...cells.values()];
  }
}

const logTicks = (digits) => (
  Array.from({ length: 10 }, (_, power) => digits.map((digit) => digit / 10 ** power)).flat()
);

function chartStyle() {
  const axis = { gridcolor: "#edf0f4", zeroline: false, fixedrange: true, automargin: true };
  return { axis, font: { family: getComputedStyle(document.body).fontFamily, size: 11, color: "#566273" } };
}

function scatterLayout(dots) {
  const [low, high] = supportRange(dots);
  const isLog = high > 8 * low;
  const { axis, font } = chartStyle();
  const title = (text) => ({ text, standoff: 8, font: { size: 12 } });
  return {
    width: byId("scatter").clientWidth,
    height: byId("scatter").clientHeight,
    margin: { l: 56, r: 10, t: 6, b: 42 },
    font,
    hovermode: "closest",
    dragmode: false,
    xaxis: {
      ...axis,
      title: title(isLog ? "Support (log scale)" : "Support"),
      type: isLog ? "log" : "linear",
      tickformat: ".3~p",
      ...(isLog ? { tickvals: logTicks(high > 1000 * low ? [1] : [1, 3]) } : { nticks: 6 }),
    },
    yaxis: { ...axis, title: title("Confidence"), range: [-0.03, 1.04], tickformat: ".0%" },
  };
}

let scatterDots = null;

function drawScatter(shown) {
  const isFirst = scatterDots === null;
  // The strongest rules are drawn last, on top.
  const dots = [...thinned(shown)].sort((a, b) => Math.abs(a.addedValue) - Math.abs(b.addedValue));
  scatterDots = dots;
  const trace = {
    type: "scatter",
    mode: "markers",
    x: dots.map((rule) => rule.support),
    y: dots.map((rule) => rule.confidence),
    marker: {
      color: dots.map((rule) => colourOf(rule.addedValue)),
      size: dots.length > 400 ? 6 : 10,
      opacity: 0.9,
      line: { color: "#fff", width: 0.5 },
    },
    hoverinfo: "none",
  };
  Plotly.react("scatter", [trace], scatterLayout(dots), { displayModeBar: false });
  if (isFirst) startScatter();
  byId("scatter-empty").hidden = dots.length > 0;
  byId("scale").hidden = !dots.length;
  byId("scatter-note").textContent = dots.length < shown.length
    ? `${whole(dots.length)} of ${counted(shown.length, "rule")} are drawn: where dots overlap, `
      + "the one whose AV is furthest from zero. The table has them all."
    : "";
}

function startScatter() {
  const chart = byId("scatter");
  const ruleAt = ({ points }) => scatterDots[points[0].pointIndex];
  chart.on("plotly_hover", (at) => showRuleTooltip(at.event.clientX, at.event.clientY, ruleAt(at)));
  chart.on("plotly_unhover", hideTooltip);
  chart.on("plotly_click", (at) => openDetails(ruleAt(at)));
  const stops = RAMP.map((colour) => `rgb(${colour})`).join(",");
  const ticks = [-colourLimit, 0, colourLimit].map((at) => element("span", {}, at ? signed(at, 1) : "0"));
  byId("scale").append(
    "Added value",
    element("span", { class: "ramp", style: `background:linear-gradient(90deg,${stops})` }),
    element("span", { class: "ticks" }, ...ticks),
  );
}
