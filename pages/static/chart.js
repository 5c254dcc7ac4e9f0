// Draws Plotly figures. A chart outlives reruns, so a new figure is one Plotly.react and the same figure is no work.
import {fitted, thinOut} from "./fit.js";
import {coreUnder, lightCore} from "./light.js";

const charts = new Map();
const waiting = new Set();
const QUIET_MS = 250; // before the charts that can wait may take the browser's one thread
const brush = document.createElement("canvas").getContext("2d"); // it gives any colour back as #rrggbb
let plotly, timer, drawing = false, quietFrom = 0;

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

// Figures draw gaps and faded cells in an all but white, which stands for the page's background.
function onPaper(json, background) {
  brush.fillStyle = background;
  const channels = brush.fillStyle.slice(1).match(/../g).map(hex => parseInt(hex, 16));
  return json.replaceAll("rgba(255,255,254,", `rgba(${channels},`);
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
      const sized = fitted(JSON.parse(onPaper(json, theme.layout.paper_bgcolor)), width, theme.layout.font.family);
      sized.layout.template = theme;
      const config = {
        displaylogo: false,
        modeBarButtons: [["toImage"]],
        toImageButtonOptions: {scale: 3, filename: `tilescope-${this.name}`},
      };
      lightCore([this], null);
      await Plotly.react(this.plot, {...sized, config});
      thinOut(this.plot);
      this.plot.style.visibility = "";
      this.box.style.minHeight = "";
      this.box.ariaLabel = figure.layout.title?.text.split("<br>")[0] ?? this.name;
      if (first) this.listen();
    }
    if (!waiting.has(this)) this.box.removeAttribute("aria-busy");
  }

  // The last case's picture must not stand in for one that cannot be drawn.
  fail(error) {
    this.plot.style.visibility = "hidden";
    this.box.removeAttribute("aria-busy");
    reportError(error);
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
    this.plot.on("plotly_hover", ({points: [point]}) => lightCore(group(), coreUnder(this, point)));
    this.plot.on("plotly_unhover", () => lightCore(group(), null));
    this.plot.on("plotly_animatingframe", () => thinOut(this.plot));
  }
}

function drawSoon(delay) {
  clearTimeout(timer);
  timer = setTimeout(drawWaiting, delay);
}

// The maps that a page is about go first, then the rest of the screen, and then the others, one at a time.
function nextToDraw() {
  const all = [...waiting], leading = all.filter(chart => chart.subject && chart.onScreen);
  if (leading.length || performance.now() < quietFrom) return leading;
  const seen = all.filter(chart => chart.onScreen);
  return seen.length ? seen : all.slice(0, 1);
}

async function drawWaiting() {
  if (drawing) return;
  drawing = true;
  try {
    await loadPlotly();
    const next = nextToDraw();
    await Promise.all(next.map(chart => chart.draw().catch(error => chart.fail(error))));
    if (next.some(chart => chart.subject)) quietFrom = performance.now() + QUIET_MS;
  } finally {
    drawing = false;
    if (waiting.size) drawSoon(20);
  }
}

// Shows figures, by their charts' names, until the page sends its own. With null, its own come back now.
export async function preview(figures) {
  for (const chart of charts.values()) {
    if (figures ? figures[chart.name] : chart.json !== chart.own) chart.show(figures?.[chart.name] ?? chart.own);
  }
  await drawWaiting();
  await afterPaint();
}

export default function mount({data, parentElement, setTriggerValue}) {
  if (!charts.has(data.name)) charts.set(data.name, new Chart(data.name));
  const {group, clicks, subject, figure: own} = data;
  const chart = Object.assign(charts.get(data.name), {group, clicks, subject, own, send: setTriggerValue});
  for (const old of parentElement.querySelectorAll(".tilescope-chart")) if (old !== chart.box) old.remove();
  if (chart.box.parentElement !== parentElement) {
    chart.plot.style.visibility = data.figure === chart.drawn?.json ? "" : "hidden"; // it may hold another case
    parentElement.append(chart.box);
  }
  chart.show(data.figure);
}
