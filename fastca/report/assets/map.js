// The map's state, and how it is drawn.

const element = (id) => document.getElementById(id);
const report = JSON.parse(element("data").textContent);
const map = element("map");
const isPlane = report.titles.length > 1;
const MOST_MATCHES = 200;

for (const layer of report.layers) {
  layer.principal = layer.principal.map(unpack);
  for (const key of ["codes", "lots", "masses", "weights", "biplotMasses", "squaredDistances"]) {
    layer[key] = unpack(layer[key]);
  }
  layer.used = new Set(layer.codes);
}
const legendNames = new Set(
  report.layers.flatMap(({ name, groups, used }) => [
    name,
    ...groups.filter((_, code) => used.has(code)),
  ]),
);

// `view` is null until the reader zooms; `hidden` holds the legend entries switched off.
const state = { axes: [], clouds: [], limit: Infinity, view: null, hidden: new Set() };

function margin() {
  const sides = { l: isPlane ? 64 : 12, r: 12, t: 34, b: 50 };
  // On a phone the legend goes above the map, in two columns, and below Plotly's buttons.
  if (map.clientWidth < 640)
    return { ...sides, t: 40 + 20 * Math.min(Math.ceil(legendNames.size / 2), 6) };
  return legendNames.size > 5 ? { ...sides, r: 200 } : sides;
}

function plotPixels() {
  const { l, r, t, b } = margin();
  return [map.clientWidth - l - r, map.clientHeight - t - b];
}

function changePlane() {
  const scaling = report.scalings[element("scaling").value];
  state.axes = isPlane ? ["across", "up"].map((id) => Number(element(id).value)) : [0];
  let floor = 0;
  state.clouds = report.layers.map((layer) => {
    floor -= bandHeight(layer.labels.length) + 1;
    return project(layer, state.axes, scaling[layer.side], floor);
  });
  state.limit = outlierReach(state.clouds, report.outliers);
  state.view = null;
  element("reading").textContent = scaling.reading;
  element("outliers-control").hidden = state.limit === Infinity;
  return draw();
}

function isShown({ layer }, i) {
  return !state.hidden.has(layer.name) && !state.hidden.has(layer.groups[layer.codes[i]]);
}

// Full-width and half-width forms, and upper and lower case, all match each other.
function searchable(text) {
  return text.normalize("NFKC").toLowerCase().trim();
}

function search() {
  const query = searchable(element("search").value);
  if (!query) return null;
  const matches = state.clouds.flatMap((cloud) => {
    const keys = (cloud.layer.keys ??= cloud.layer.labels.map(searchable));
    return cloud.order
      .filter((i) => keys[i].includes(query) && isShown(cloud, i))
      .map((i) => ({ cloud, i, exact: keys[i] === query, at: [cloud.x[i], cloud.y[i]] }));
  });
  return matches.sort((a, b) => b.exact - a.exact);
}

function homeView(matches) {
  const limit = element("outliers").checked ? Infinity : state.limit;
  const found = matches.slice(0, 1).map(({ at }) => at);
  const box = extent(state.clouds, limit, [[0, isPlane ? 0 : -2], ...found]);
  return viewOf(box, plotPixels(), isPlane);
}

// Outliers that are out of view, each at the place on the frame that points to it.
function outliersOf(view, toPixels) {
  const spots = new Set();
  return state.clouds.flatMap((cloud) =>
    cloud.order
      .filter((i) => cloud.reach[i] > state.limit && !inView(view, cloud.x[i], cloud.y[i]))
      .filter((i) => isShown(cloud, i))
      .map((i) => {
        const at = onRim(view, plotPixels(), [cloud.x[i], cloud.y[i]], isPlane);
        const spot = String(toPixels(at).map((pixel) => Math.round(pixel / 16)));
        const angle = (Math.atan2(cloud.x[i] - at[0], cloud.y[i] - at[1]) * 180) / Math.PI;
        return { cloud, i, at, angle, drawn: !spots.has(spot) && spots.add(spot) };
      }),
  );
}

function labelsFor(matches, outliers, toPixels) {
  const count = competing(state.clouds).reduce((sum, cloud) => sum + cloud.inView.length, 0);
  const [width, height] = plotPixels();
  const few = count <= LABEL_ALL_UP_TO;
  const n = few ? count : Math.round((width * height) / 12000);
  const candidates = (cloud) => (few ? cloud.inView : uncrowded(cloud, toPixels));
  const centres = state.clouds
    .filter(({ layer }) => layer.role === "centres")
    .flatMap((cloud) => cloud.inView.slice(0, LABEL_ALL_UP_TO).map((i) => ({ cloud, i })));
  const far = deservingLabels(
    state.clouds,
    (cloud) => outliers.filter((point) => point.cloud === cloud).map(({ i }) => i),
    4,
  ).map(({ cloud, i }) => outliers.find((point) => point.cloud === cloud && point.i === i));
  const tagged = [...matches.slice(0, 12), ...centres].map((point) => ({ ...point, tagged: true }));
  const points = [...tagged, ...far, ...deservingLabels(state.clouds, candidates, n)];
  return points
    .filter(
      (point, k) =>
        k === points.findIndex(({ cloud, i }) => cloud === point.cloud && i === point.i),
    )
    .map((point) => {
      const { cloud, i } = point;
      const position = [cloud.x[i], cloud.y[i]];
      const where = position
        .slice(0, state.axes.length)
        .map((value) => number(value, 2))
        .join(", ");
      const text = shortened(cloud.layer.labels[i]) + ("angle" in point ? ` (${where})` : "");
      return { at: position, ...point, text, ...labelSize(text, point.tagged) };
    });
}

function tracesFor(labels) {
  const [points, layers, legend] = [[], new Map(), new Map()];
  for (const cloud of state.clouds) {
    const labelled = new Set(labels.filter((label) => label.cloud === cloud).map(({ i }) => i));
    const drawn = [...new Set([...labelled, ...thinned(cloud)])].reverse();
    cloud.drawn = drawn.length;
    byGroup(cloud.layer, drawn).forEach((positions, code) => {
      const name = cloud.layer.groups[code];
      if (!cloud.layer.used.has(code)) return;
      const trace = pointTrace(cloud, code, positions, labelled, state.axes);
      points.push([["background", "points", "centres"].indexOf(cloud.layer.role), trace]);
      if (!legend.has(name)) legend.set(name, legendTrace(trace, name, state.hidden.has(name)));
      // Among grouped layers, a grey entry says what each shape stands for, and switches it off.
      if (cloud.layer.grouped && state.clouds.length > 1) {
        const grey = { ...trace, marker: { color: MUTED } };
        layers.set(
          cloud.layer.name,
          legendTrace(grey, cloud.layer.name, state.hidden.has(cloud.layer.name)),
        );
      }
    });
  }
  const backToFront = points.sort(([a], [b]) => a - b).map(([, trace]) => trace);
  return [...backToFront, ...layers.values(), ...legend.values()];
}

function describe(matches, outliers) {
  const count = (n, one, many) => `${n.toLocaleString("en")} ${n === 1 ? one : many}`;
  const sum = (of) => state.clouds.reduce((total, cloud) => total + of(cloud), 0);
  const [drawn, visible] = [sum((cloud) => cloud.drawn), sum((cloud) => cloud.inView.length)];
  element("matches").textContent = matches ? count(matches.length, "match", "matches") : "";
  element("status").textContent = [
    drawn < visible &&
      `A selection of ${count(drawn, "point", "points")} is drawn; zoom in for more.`,
    outliers.length &&
      `Arrowheads on the frame point to ${count(outliers.length, "outlier", "outliers")} beyond it.`,
  ]
    .filter(Boolean)
    .join(" ");
}

function draw() {
  const found = search();
  const view = state.view ?? homeView(found ?? []);
  const pixels = plotPixels();
  const toPixels = ([x, y]) => [
    ((x - view[0][0]) / (view[0][1] - view[0][0])) * pixels[0],
    ((view[1][1] - y) / (view[1][1] - view[1][0])) * pixels[1],
  ];
  for (const cloud of state.clouds) {
    cloud.inView = cloud.order.filter(
      (i) => inView(view, cloud.x[i], cloud.y[i]) && isShown(cloud, i),
    );
  }
  const matches = (found ?? []).filter(({ at }) => inView(view, ...at)).slice(0, MOST_MATCHES);
  const outliers = state.view ? [] : outliersOf(view, toPixels);
  const arrowheads = outliers.filter(({ drawn }) => drawn);
  const labels = placeLabels(
    labelsFor(matches, outliers, toPixels).map((label) => {
      const [x, y] = toPixels(label.at);
      return { ...label, x, y };
    }),
    pixels,
    arrowheads.map(({ at }) => toPixels(at)),
  );
  const arrowhead = {
    symbol: "arrow",
    size: 11,
    color: arrowheads.map(colourOf),
    angle: arrowheads.map(({ angle }) => angle),
  };
  const ring = { symbol: "circle-open", size: 16, color: INK, line: { width: 1.5 } };
  const traces = [
    ...tracesFor(labels),
    overlayTrace("outliers", arrowheads, arrowhead, state.axes),
    overlayTrace("matches", matches, ring, state.axes),
  ];
  describe(found, outliers);
  const titles = state.axes.map((k) => report.titles[k]);
  const layout = mapLayout(titles, view, margin(), labels.map(annotation));
  return Plotly.react(
    map,
    traces,
    { ...layout, dragmode: map.layout?.dragmode },
    {
      displaylogo: false,
      displayModeBar: true,
      doubleClick: false,
      showTips: false,
      modeBarButtons: [["zoom2d", "pan2d", "zoomIn2d", "zoomOut2d", "toImage"]],
      toImageButtonOptions: { filename: "map", scale: 2 },
    },
  );
}
