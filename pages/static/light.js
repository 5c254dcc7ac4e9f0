// Lights one core in a group of maps, by veiling every other. A canvas does it, since a redraw would take too long.
const ARRAYS = {u1: Uint8Array, u2: Uint16Array, u4: Uint32Array, f4: Float32Array, f8: Float64Array};

// The core of each cell. A map gives one for each row, or else its first trace holds them.
function coresOf({data, layout: {meta}}) {
  if (meta?.row_cores) return {cores: meta.row_cores, columns: 1};
  if (!meta?.cell_cores || !data[0].z.bdata) return null;
  const {bdata, dtype, shape} = data[0].z;
  const bytes = Uint8Array.from(atob(bdata), letter => letter.charCodeAt(0));
  return {cores: new ARRAYS[dtype](bytes.buffer), columns: Number(shape.split(",")[1])};
}

function veil(chart, core) {
  const area = chart.plot.querySelector('.nsewdrag[data-subplot="xy"]'), cells = area && coresOf(chart.figure);
  if (!cells) return;
  const {cores, columns} = cells;
  const canvas = Object.assign(document.createElement("canvas"), {width: columns, height: cores.length / columns});
  const context = canvas.getContext("2d");
  context.fillStyle = chart.plot.layout.template.layout.paper_bgcolor;
  cores.forEach((own, cell) => own !== core && context.fillRect(cell % columns, Math.floor(cell / columns), 1, 1));
  const [left, top, width, height] = ["x", "y", "width", "height"].map(name => `${area.getAttribute(name)}px`);
  Object.assign(canvas.style, {left, top, width, height});
  canvas.className = "tilescope-veil";
  canvas.dataset.core = core;
  chart.plot.querySelector(".main-svg").after(canvas); // under the hover label
  chart.veil = canvas;
}

export function lightCore(charts, core) {
  for (const chart of charts) {
    if (chart.veil?.isConnected && chart.veil.dataset.core === String(core)) continue;
    chart.veil?.remove();
    if (core >= 0 && core !== null) veil(chart, core);
  }
}

export function coreUnder(chart, point) {
  const cells = coresOf(chart.figure);
  return cells?.cores[Math.round(point.y) * cells.columns + (cells.columns > 1 ? Math.round(point.x) : 0)] ?? null;
}
