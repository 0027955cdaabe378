// The geometry of the map: what is in view, what is drawn, and where labels go. No DOM here.

const MOST_MARKERS = 2000; // per layer and view; zooming in draws others
const LABEL_ALL_UP_TO = 60;

function unpack(base64) {
  return new Float32Array(Uint8Array.from(atob(base64), (char) => char.charCodeAt(0)).buffer);
}

function quantile(values, share) {
  return values.slice().sort()[Math.ceil(share * (values.length - 1))];
}

// A layer on the chosen axes. With one axis, y is the point's rank, which only keeps points apart.
function project(layer, axes, [singularPower, massPower], floor) {
  const [x, y] = axes.map((k) => {
    const factor = layer.singularValues[k] ** (singularPower - 1);
    return layer.principal[k].map(
      (value, i) => value * factor * layer.biplotMasses[i] ** massPower,
    );
  });
  const squares = x.map((_, i) => axes.reduce((sum, k) => sum + layer.principal[k][i] ** 2, 0));
  const quality = squares.map((square, i) =>
    layer.squaredDistances[i] > 1e-20 ? Math.min(square / layer.squaredDistances[i], 1) : 1,
  );
  const weights = layer.weights.some((weight) => weight > 0) ? layer.weights : layer.masses;
  const importance = squares.map((square, i) => square * weights[i]);
  const wellShown = Math.min(0.5, quantile(quality, 0.9));
  const fades = wellShown > 0 && layer.role !== "centres";
  return {
    layer,
    x,
    y: y ?? ranks(x, floor),
    quality,
    opacity: quality.map((cos2) => (fades ? 0.25 + 0.75 * Math.min(cos2 / wellShown, 1) : 1)),
    reach: x.map((value, i) => Math.max(Math.abs(value), y ? Math.abs(y[i]) : 0)),
    order: Array.from(x.keys()).sort((a, b) => importance[b] - importance[a]),
  };
}

function bandHeight(nPoints) {
  return Math.min(nPoints, 30);
}

function ranks(x, floor) {
  const y = new Float32Array(x.length);
  const step = bandHeight(x.length) / x.length;
  Array.from(x.keys())
    .sort((a, b) => x[a] - x[b])
    .forEach((i, rank) => (y[i] = floor + rank * step));
  return y;
}

// The reach beyond which a few outliers would squeeze the rest, by the rules that plots follow.
function outlierReach(clouds, { rules, noSpread }) {
  const farthest = Math.max(...clouds.map(({ reach }) => quantile(reach, 1)));
  let limit = Infinity;
  for (const [share, squeeze, kept] of rules) {
    const core = Math.max(
      ...clouds.map(({ reach }) => {
        const n = reach.length;
        const few = n >= 4 ? Math.max(Math.min(Math.ceil(n / 10), 5), Math.floor(share * n)) : 0;
        return reach.slice().sort()[n - 1 - few];
      }),
    );
    if (Math.min(farthest, limit) > squeeze * core) limit = kept * core;
  }
  const spread = Math.max(...extent(clouds, limit, []).map(([low, high]) => high - low));
  return spread > noSpread * farthest ? limit : Infinity;
}

// [[left, right], [bottom, top]] of the points within reach, and of some further [x, y].
function extent(clouds, limit, further) {
  const box = [
    [Infinity, -Infinity],
    [Infinity, -Infinity],
  ];
  const include = (...point) =>
    box.forEach((range, k) => {
      range[0] = Math.min(range[0], point[k]);
      range[1] = Math.max(range[1], point[k]);
    });
  for (const { x, y, reach } of clouds)
    reach.forEach((far, i) => far <= limit && include(x[i], y[i]));
  further.forEach((point) => include(...point));
  return box;
}

// A view of the box with room for labels; on a plane, with equal units on both axes.
function viewOf(box, pixels, isPlane) {
  const perPixel = box.map(([low, high], k) => (1.18 * (high - low)) / pixels[k]);
  return box.map(([low, high], k) => {
    const unit = isPlane ? Math.max(...perPixel) : perPixel[k] * (k ? 0.92 : 1.25);
    const half = (unit * pixels[k]) / 2 || 1;
    return [(low + high) / 2 - half, (low + high) / 2 + half];
  });
}

function inView([[left, right], [bottom, top]], x, y) {
  return x >= left && x <= right && y >= bottom && y <= top;
}

// Where the line from the origin to a point leaves the view, a little inside the frame.
function onRim(view, pixels, point, isPlane) {
  const clipped = view.map(([low, high], k) => {
    const inset = (10 * (high - low)) / pixels[k];
    return Math.min(Math.max(point[k], low + inset), high - inset);
  });
  if (!isPlane) return clipped;
  const shrinkage = Math.min(...point.map((value, k) => (value ? clipped[k] / value : 1)));
  return point.map((value) => value * shrinkage);
}

// The most important points, and a sample by lot, which alone shows the cloud's true shape.
function thinned({ inView, layer: { lots } }) {
  if (inView.length <= MOST_MARKERS) return inView;
  const byLot = [...inView].sort((a, b) => lots[b] - lots[a]);
  return [...inView.slice(0, LABEL_ALL_UP_TO), ...byLot.slice(0, MOST_MARKERS)];
}

// The first few points in each spot of the map. More labels there would be a fan of lines.
function uncrowded(cloud, toPixels) {
  const counts = new Map();
  return cloud.inView.slice(0, 1000).filter((i) => {
    const spot = [
      cloud.layer.codes[i],
      toPixels([cloud.x[i], cloud.y[i]]).map((pixel) => Math.round(pixel / 32)),
    ].join();
    counts.set(spot, (counts.get(spot) ?? 0) + 1);
    return counts.get(spot) <= 2;
  });
}

function inTurn(queues, n) {
  const taken = [];
  for (let rank = 0; taken.length < n && queues.some((queue) => rank < queue.length); rank++) {
    taken.push(...queues.filter((queue) => rank < queue.length).map((queue) => queue[rank]));
  }
  return taken.slice(0, n);
}

function byGroup(layer, positions) {
  const groups = layer.groups.map(() => []);
  for (const i of positions) groups[layer.codes[i]].push(i);
  return groups;
}

// The clouds whose points may be labelled. Mere numbers give way to real labels.
function competing(clouds) {
  const plain = clouds.filter(({ layer }) => layer.role === "points");
  const telling = plain.filter(({ layer }) => !layer.numbered || layer.total <= LABEL_ALL_UP_TO);
  return telling.length ? telling : plain;
}

// Layers take turns, and within a layer its groups, so that each gets its share of the labels.
function deservingLabels(clouds, positionsOf, n) {
  const queues = competing(clouds).map((cloud) => {
    const positions = positionsOf(cloud);
    const groups = byGroup(cloud.layer, positions).filter((group) => group.length);
    // Among many groups, equal shares would pass over the points that make the axes.
    return (4 * groups.length > n ? positions : inTurn(groups, n)).map((i) => ({ cloud, i }));
  });
  return inTurn(queues, n);
}

const DIRECTIONS = [0, 8, 4, 12, 2, 14, 6, 10, 1, 15, 7, 9, 3, 13, 5, 11].map((step) => [
  Math.cos((step * Math.PI) / 8),
  -Math.sin((step * Math.PI) / 8),
]);

// [distance from the marker, whether the leader line may pass under another label]
const ATTEMPTS = [6, 16, 28, 44, 64, 88]
  .map((gap) => [gap, false])
  .concat([
    [44, true],
    [64, true],
    [88, true],
  ]);

// Give each label {x, y, width, height}, in pixels, the nearest free place: its centre's offset {dx, dy}.
// A label that finds no room is left out.
function placeLabels(labels, [width, height], arrowheads) {
  const markers = [...labels.map(({ x, y }) => [x, y]), ...arrowheads];
  const taken = markers.map(([x, y]) => [x - 4, y - 4, x + 4, y + 4]);
  const written = [];
  const meets = (box, others) =>
    others.some(
      (other) => box[0] < other[2] && other[0] < box[2] && box[1] < other[3] && other[1] < box[3],
    );
  const inFrame = (box) => box[0] >= 0 && box[1] >= 0 && box[2] <= width && box[3] <= height;
  const edge = (component) => Math.max(-1, Math.min(1, component * Math.SQRT2));
  const margins = markers.map(([x, y]) => [x - 10, y - 4, x + 10, y + 4]);
  return labels.flatMap((label, own) => {
    const [halfWidth, halfHeight] = [label.width / 2 + 2, label.height / 2 + 1];
    for (const [gap, mayCross] of ATTEMPTS) {
      for (const [across, down] of DIRECTIONS) {
        const dx = across * gap + edge(across) * halfWidth;
        const dy = down * gap + edge(down) * halfHeight;
        const [x, y] = [label.x + dx, label.y + dy];
        const box = [x - halfWidth, y - halfHeight, x + halfWidth, y + halfHeight];
        if (!inFrame(box) || meets(box, taken)) continue;
        // Without a leader line, a label that touches another marker could be read as that one's.
        if (
          gap < 7 &&
          meets(
            box,
            margins.filter((_, k) => k !== own),
          )
        )
          continue;
        const leader = Array.from({ length: Math.floor(gap / 7) }, (_, k) => [
          label.x + across * 7 * (k + 1),
          label.y + down * 7 * (k + 1),
        ]).map((at) => [...at, ...at]);
        if (!mayCross && leader.some((dot) => meets(dot, written))) continue;
        taken.push(box, ...leader);
        written.push(box);
        return [{ ...label, dx, dy, led: leader.length > 0 }];
      }
    }
    return [];
  });
}
