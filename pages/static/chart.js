// Draws Plotly figures. A chart outlives reruns, so a new figure is one Plotly.react and the same figure is no work.
import {fitted, thinOut} from "./fit.js";
import {lightCore} from "./light.js";

const charts = new Map();
const waiting = new Set();
const QUIET_MS = 250; // before a chart that is off the screen may take the browser's one thread
let plotly, timer, drawing = false;

const afterPaint = () => new Promise(resolve => requestAnimationFrame(() => setTimeout(resolve)));

// Plotly holds the thread for a second as it loads, so the page's inputs go first.
function loadPlotly() {
  return plotly ??= new Promise(resolve => (window.requestIdleCallback ?? setTimeout)(resolve))
    .then(() => new Promise((onload, onerror) => {
      const src = new URL("plotly.js", import.meta.url);
      document.head.append(Object.assign(document.createElement("script"), {src, onload, onerror}));
    }));
}

function template(element) {
  const style = getComputedStyle(element);
  const [color, bgcolor, family] = ["text-color", "background-color", "font"].map(
    name => style.getPropertyValue(`--st-${name}`).trim());
  const faint = "rgba(128,128,128,0.25)";
  const axis = {gridcolor: faint, zerolinecolor: faint, linecolor: faint, ticks: "", ticklabelstandoff: 3};
  return {layout: {
    font: {color, family, size: 12},
    title: {font: {weight: 600}},
    paper_bgcolor: bgcolor,
    plot_bgcolor: bgcolor,
    hoverlabel: {bgcolor, bordercolor: "#888", font: {color, family}},
    modebar: {bgcolor: "rgba(0,0,0,0)", color: "#888", activecolor: color},
    xaxis: axis,
    yaxis: axis,
  }};
}

class Chart {
  constructor(name) {
    this.name = name;
    this.box = Object.assign(document.createElement("div"), {className: "tilescope-chart", role: "figure"});
    this.plot = this.box.appendChild(document.createElement("div"));
    new ResizeObserver(() => this.width && this.box.clientWidth !== this.width && this.ask()).observe(this.box);
  }

  show(json) {
    if (json !== this.json) this.figure = JSON.parse(this.json = json);
    if (!this.drawn) this.box.style.minHeight = `${this.figure.layout.height}px`;
    this.ask();
  }

  ask() {
    this.box.setAttribute("aria-busy", "true");
    waiting.add(this);
    drawSoon(0);
  }

  get onScreen() {
    const {top, bottom} = this.box.getBoundingClientRect();
    return bottom > 0 && top < innerHeight - 40;
  }

  async draw() {
    waiting.delete(this);
    const {json, figure} = this, theme = template(this.box), width = this.width = this.box.clientWidth || 1;
    const look = JSON.stringify([theme, width]);
    if (width > 1 && (json !== this.drawn?.json || look !== this.drawn.look)) {
      const first = !this.drawn;
      this.drawn = {json, look};
      const layout = fitted({...structuredClone(figure.layout), template: theme, width});
      const config = {
        displaylogo: false,
        modeBarButtons: [["toImage"]],
        toImageButtonOptions: {scale: 3, filename: `tilescope-${this.name}`},
      };
      lightCore([this], null);
      await Plotly.react(this.plot, {data: figure.data, layout, frames: figure.frames, config});
      thinOut(this.plot);
      this.plot.style.visibility = "";
      this.box.style.minHeight = "";
      this.box.ariaLabel = this.plot.querySelector(".gtitle")?.textContent ?? this.name;
      if (first) this.listen();
    }
    if (!waiting.has(this)) this.box.removeAttribute("aria-busy");
  }

  listen() {
    const group = () => this.group ? [...charts.values()].filter(chart => chart.group === this.group) : [];
    this.plot.on("plotly_click", ({points: [point]}) => this.clicks && this.send("click", [point.x, point.y]));
    this.plot.on("plotly_selected", event => {
      if (!event?.range) return;
      this.send("box", [event.range.x, event.range.y ?? event.range.y2]);
      this.drawn.look = null; // so that the box goes, even if the view stays
      this.ask();
    });
    this.plot.on("plotly_hover", ({points: [point]}) => lightCore(group(), point));
    this.plot.on("plotly_unhover", () => lightCore(group(), null));
    this.plot.on("plotly_animatingframe", () => thinOut(this.plot));
  }
}

function drawSoon(delay) {
  clearTimeout(timer);
  timer = setTimeout(drawWaiting, delay, delay > 0);
}

// Those on the screen are drawn together. The others follow one at a time, once all is quiet.
async function drawWaiting(quiet) {
  if (drawing) return;
  drawing = true;
  try {
    await loadPlotly();
    const seen = [...waiting].filter(chart => chart.onScreen);
    await Promise.all((seen.length || !quiet ? seen : [...waiting].slice(0, 1)).map(chart => chart.draw()));
  } finally {
    drawing = false;
    if (waiting.size) drawSoon(quiet || [...waiting].some(chart => chart.onScreen) ? 1 : QUIET_MS);
  }
}

// Shows figures, by their charts' names, until the page sends its own.
export async function preview(figures) {
  for (const [name, json] of Object.entries(figures)) charts.get(name)?.show(json);
  await drawWaiting(false);
  await afterPaint();
}

export default function mount({data, parentElement, setTriggerValue}) {
  if (!charts.has(data.name)) charts.set(data.name, new Chart(data.name));
  const chart = Object.assign(charts.get(data.name), {group: data.group, clicks: data.clicks, send: setTriggerValue});
  for (const old of parentElement.querySelectorAll(".tilescope-chart")) if (old !== chart.box) old.remove();
  if (chart.box.parentElement !== parentElement) {
    chart.plot.style.visibility = data.figure === chart.drawn?.json ? "" : "hidden"; // it may hold another case
    parentElement.append(chart.box);
  }
  chart.show(data.figure);
}
