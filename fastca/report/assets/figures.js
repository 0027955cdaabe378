// What Plotly is given: traces, annotations and layouts.

const FONT = getComputedStyle(document.body).fontFamily;
const [INK, MUTED, RULE] = ["#24292f", "#656d76", "#c4c9d0"];
const PLAIN_AXIS = { fixedrange: true, linecolor: RULE, gridcolor: "#eceef1", zeroline: false };
const [LABEL_FONT_SIZE, LABEL_HEIGHT] = [13, 17];
const ruler = document.createElement("canvas").getContext("2d");

// Plotly reads tags, entities and %{templates} in any text that it is given.
function asText(text) {
  return text.replace(/[&<>%]/g, (char) => `&#${char.charCodeAt(0)};`);
}

function shortened(label, longest = 32) {
  const chars = [...label.replace(/\s+/g, " ").trim()];
  const width = chars.reduce((sum, char) => sum + (char > "\u2e7f" ? 2 : 1), 0);
  if (width <= longest) return chars.join("");
  const kept = Math.floor((chars.length * (longest - 2)) / width);
  const tail = Math.floor(0.4 * kept);
  return `${chars.slice(0, kept - tail).join("")}…${chars.slice(-tail).join("")}`;
}

function number(value, digits = 3) {
  return String(Number(value.toPrecision(digits))).replace(/^-/, "−");
}

function colourOf({ cloud: { layer }, i }) {
  return layer.colours[layer.codes[i]];
}

function hoverText({ layer, x, y, quality }, i, axes) {
  const contribution = (k) =>
    number((100 * layer.weights[i] * layer.principal[k][i] ** 2) / layer.singularValues[k] ** 2);
  const onAxis = (k, at) =>
    `Axis ${k + 1}: ${number([x, y][at][i])}` +
    (layer.weights[i] > 0 ? `, contributes ${contribution(k)}%` : "");
  const group = layer.grouped ? `: ${layer.groups[layer.codes[i]]}` : "";
  return [
    `<b>${asText(layer.labels[i])}</b>`,
    asText(layer.name + group),
    ...axes.map(onAxis),
    `Mass ${number(100 * layer.masses[i])}%, cos² here ${number(quality[i], 2)}`,
  ].join("<br>");
}

function pointTrace(cloud, code, positions, labelled, axes) {
  const { layer } = cloud;
  const shape =
    layer.role === "centres" ? "diamond" : layer.side === "rows" ? "circle" : "triangle-up";
  const symbol = (i) =>
    layer.role === "points" && layer.weights[i] === 0 ? `${shape}-open` : shape;
  const full = { centres: 13, points: shape === "circle" ? 9 : 11, background: 6 }[layer.role];
  const crowded = Math.min(full, Math.max(4.5, 120 / Math.sqrt(cloud.inView.length)));
  const receding = crowded < full || layer.role === "background" ? 0.4 : 1;
  return {
    type: "scatter",
    mode: "markers",
    showlegend: false,
    x: positions.map((i) => cloud.x[i]),
    y: positions.map((i) => cloud.y[i]),
    hovertext: positions.map((i) => hoverText(cloud, i, axes)),
    hoverinfo: "text",
    marker: {
      color: layer.colours[code],
      symbol: positions.map(symbol),
      size: positions.map((i) => (labelled.has(i) ? Math.max(full, 9) : crowded)),
      opacity: positions.map((i) => cloud.opacity[i] * (labelled.has(i) ? 1 : receding)),
      line: { width: 0 },
    },
    meta: { shape, hollow: layer.role === "points" && !layer.weights.some((weight) => weight > 0) },
  };
}

// An entry of its own, since a trace's first point may be faint or out of view.
function legendTrace({ marker, meta }, name, hidden) {
  return {
    type: "scatter",
    mode: "markers",
    x: [null],
    y: [null],
    name: asText(shortened(name, 24)),
    meta: name,
    visible: hidden ? "legendonly" : true,
    marker: { color: marker.color, size: 9, symbol: meta.shape + (meta.hollow ? "-open" : "") },
  };
}

function overlayTrace(name, points, marker, axes) {
  return {
    type: "scatter",
    mode: "markers",
    name,
    showlegend: false,
    x: points.map(({ at }) => at[0]),
    y: points.map(({ at }) => at[1]),
    hovertext: points.map(({ cloud, i }) => hoverText(cloud, i, axes)),
    hoverinfo: "text",
    marker,
  };
}

function labelSize(text, tagged) {
  ruler.font = `${LABEL_FONT_SIZE}px ${FONT}`;
  const padding = tagged ? 6 : 0;
  return { width: ruler.measureText(text).width + 2 + padding, height: LABEL_HEIGHT + padding };
}

function annotation(label) {
  const { cloud, i, at, text, dx, dy, led, tagged } = label;
  const colour = cloud.layer.inks[cloud.layer.codes[i]];
  const place = led
    ? { ax: dx, ay: dy, arrowhead: 0, arrowwidth: 0.7, arrowcolor: colour, standoff: 4 }
    : { showarrow: false, xshift: dx, yshift: -dy };
  return {
    ...place,
    x: at[0],
    y: at[1],
    xanchor: "center",
    yanchor: "middle",
    text: asText(text),
    font: { size: LABEL_FONT_SIZE, color: tagged ? "white" : colour },
    bgcolor: tagged ? colour : "rgba(255, 255, 255, 0.75)",
    borderpad: tagged ? 2 : 0,
    borderwidth: 0,
    opacity: tagged ? 1 : 0.5 + 0.5 * cloud.opacity[i],
  };
}

function mapLayout(titles, view, margin, annotations) {
  const axis = (k) => ({
    title: { text: titles[k], standoff: 8 },
    range: [...view[k]],
    showgrid: false,
    zerolinecolor: RULE,
    linecolor: RULE,
    mirror: true,
    tickfont: { color: MUTED },
    exponentformat: "e",
  });
  const beside = margin.r > margin.l;
  return {
    font: { family: FONT, color: INK, size: 13 },
    margin: { ...margin, autoexpand: false },
    xaxis: axis(0),
    yaxis: titles[1]
      ? { ...axis(1), scaleanchor: "x" }
      : { ...axis(1), showticklabels: false, zeroline: false },
    annotations,
    showlegend: true,
    legend: {
      itemdoubleclick: false,
      ...(beside
        ? { x: 1.01, y: 1 }
        : {
            orientation: "h",
            x: 0,
            y: 1.004,
            maxheight: Math.max(margin.t - 30, 34),
            yanchor: "bottom",
          }),
    },
    hovermode: "closest",
    hoverlabel: { bgcolor: "white", bordercolor: RULE, font: { color: INK }, align: "left" },
    modebar: { bgcolor: "white" },
  };
}

function drawScree(element, { heights, areShares, colours }) {
  const x = heights.map((_, k) => k + 1);
  let sum = 0;
  const cumulative = heights.map((height) => (sum += height));
  const ownScale = sum > 3 * heights[0]; // or else the line would flatten the bars
  const yaxis = { ...PLAIN_AXIS, tickformat: areShares ? ".2~%" : "", rangemode: "tozero" };
  const format = areShares ? ".2%" : ".3g";
  const hovertemplate = `Axis %{x}: %{y:${format}}`;
  const few = heights.length <= 12;
  const traces = [
    {
      type: "bar",
      name: "Each axis",
      x,
      y: heights,
      hovertemplate,
      width: 0.7,
      marker: { color: colours[0], opacity: 0.5 },
    },
    {
      type: "scatter",
      name: "Cumulative",
      x,
      y: cumulative,
      yaxis: ownScale ? "y2" : "y",
      hovertemplate,
      mode: few ? "lines+markers" : "lines",
      line: { color: colours[1] },
    },
  ];
  const layout = {
    font: { family: FONT, color: INK, size: 13 },
    margin: { l: 64, r: ownScale ? 52 : 8, t: 30, b: 44 },
    xaxis: { ...PLAIN_AXIS, title: { text: "Axis" }, showgrid: false, dtick: few ? 1 : undefined },
    yaxis: { ...yaxis, title: { text: areShares ? "Share of total inertia" : "Eigenvalue" } },
    yaxis2: {
      ...yaxis,
      overlaying: "y",
      side: "right",
      tickmode: "auto",
      showgrid: false,
      tickfont: { color: colours[1] },
    },
    legend: { orientation: "h", x: 0, y: 1, yanchor: "bottom" },
  };
  return Plotly.newPlot(element, traces, layout, { responsive: true, displayModeBar: false });
}
