// What the reader's actions do, and the start.

function resetView() {
  state.view = null;
  return draw();
}

function afterPause(action) {
  let timer;
  return () => {
    clearTimeout(timer);
    timer = setTimeout(action, 150);
  };
}

function listen() {
  for (const [k, id] of (isPlane ? ["across", "up"] : []).entries()) {
    element(id).addEventListener("change", () => {
      // Choosing the axis that the other menu shows swaps the two.
      const other = element(k ? "across" : "up");
      if (other.value === element(id).value) other.value = state.axes[k];
      changePlane();
    });
  }
  element("scaling").addEventListener("change", changePlane);
  element("search").addEventListener("input", afterPause(resetView));
  element("outliers").addEventListener("change", resetView);
  element("reset").addEventListener("click", resetView);
  map.on("plotly_doubleclick", resetView);
  map.on("plotly_relayout", (change) => {
    if (!Object.keys(change).some((key) => key.includes("range"))) return;
    state.view = [[...map.layout.xaxis.range], [...map.layout.yaxis.range]];
    draw();
  });
  map.on("plotly_legendclick", ({ curveNumber }) => {
    const name = map.data[curveNumber].meta;
    if (!state.hidden.delete(name)) state.hidden.add(name);
    draw();
    return false;
  });
  let width = map.clientWidth;
  new ResizeObserver(
    afterPause(() => {
      if (width === map.clientWidth) return;
      width = map.clientWidth;
      resetView();
    }),
  ).observe(map);
}

Promise.all([changePlane(), drawScree(element("scree"), report.scree)]).then(() => {
  listen();
  document.body.classList.add("ready");
});
