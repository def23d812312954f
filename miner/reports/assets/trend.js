// One rule in every segment: as bars, and over periods as a line too.

function segmentRow({ label }, { both, leftCount, confidence }) {
  return element(
    "li",
    { class: label === view.segment ? "current" : "" },
    isolated(label),
    element("span", { class: "bar" }, element("span", { style: `width:${(confidence || 0) * 100}%` })),
    element("span", {}, leftCount ? percent(confidence) : "–"),
    remark(`${whole(both)} of ${whole(leftCount)}`),
  );
}

function drawTrend(periods, figuresIn) {
  const figures = periods.map(figuresIn);
  const line = (name, y, style) => ({ type: "scatter", name, y, hoverinfo: "none", ...style });
  const ticks = [...periods.keys()].filter((i) => i % Math.ceil(periods.length / 4) === 0);
  const { font, axis } = chartStyle();
  Plotly.react("trend", [
    line("Confidence", figures.map((each) => each.confidence), { mode: "lines+markers", line: { color: "#17559c" } }),
    line("Right side’s share", figures.map((each) => each.rightCount / each.n), {
      mode: "lines", line: { color: "#8a94a3", dash: "dot" },
    }),
  ], {
    font,
    width: byId("trend").clientWidth,
    height: byId("trend").clientHeight,
    margin: { l: 40, r: 24, t: 4, b: 24 },
    legend: { orientation: "h", y: 1, yanchor: "bottom" },
    // A period's name is a date that miner wrote, and never a user's text.
    xaxis: { ...axis, tickvals: ticks, ticktext: ticks.map((i) => periods[i].label) },
    yaxis: { ...axis, rangemode: "tozero", tickformat: ".3~p" },
  }, { staticPlot: true });
}

function drawBySegment(rule) {
  byId("by-segment").hidden = !segments.length;
  if (!segments.length) return;
  const figuresIn = figuresBySegment(rule);
  byId("by-segment-title").textContent = figuresIn
    ? `Confidence by ${content.segments.by}`
    : "This page has no room for this rule’s segments. “miner explain --segments” counts them.";
  byId("bars").replaceChildren(...(figuresIn ? segments.map((each) => segmentRow(each, figuresIn(each))) : []));
  const periods = segments.filter((segment) => segment.isPeriod);
  byId("trend").hidden = !figuresIn || periods.length < 2;
  if (!byId("trend").hidden && window.Plotly) drawTrend(periods, figuresIn);
}
