// Fits a figure's text to the width that it gets, which only the browser knows. The app and the report both use it.
const LINE = 1.3; // Plotly's line height
const ruler = document.createElement("canvas").getContext("2d");

function widthOf(html, font) {
  ruler.font = font;
  return ruler.measureText(html.replace(/<[^>]*>/g, "").replace(/&#?\w+;/g, "x")).width;
}

// Breaks at spaces and Chinese stops, and after commas, underscores and Chinese letters where one word is too long.
function wrapped(html, room, font) {
  const pieces = html.split(/(?<=[ ，；：、])/)
    .flatMap(word => widthOf(word, font) > room ? word.split(/(?<=[,_\p{sc=Han}])/u) : word);
  const lines = [""];
  for (const piece of pieces) {
    if (lines.at(-1) && widthOf(lines.at(-1) + piece.trimEnd(), font) > room) lines.push("");
    lines[lines.length - 1] += piece;
  }
  return lines;
}

function fitTitle(layout, font) {
  const [, title, open, note] = layout.title.text.match(/^(.*?)(?:<br>(<span[^>]*>)(.*)<\/span>)?$/s);
  const room = layout.width - 40; // beside the camera button
  const lines = wrapped(title, room, `600 ${font(14)}`), notes = note ? wrapped(note, room, font(11)) : [];
  const text = [...lines, ...notes.map(line => `${open}${line}</span>`)].join("<br>");
  const count = lines.length + notes.length, extra = Math.max(0, 10 + count * 14 * LINE - layout.margin.t);
  // Plotly hangs one line from the anchor, but stands the first of several on it.
  const place = {xref: "container", x: 0, y: 1, yanchor: "top", pad: {l: 8, t: count > 1 ? 17 : 7}};
  Object.assign(layout.title, {text}, place);
  layout.margin.t += extra;
  layout.height += extra;
}

function fitAxisTitle(axis, room, font) {
  if (!axis.title?.text) return;
  const size = Math.max(9, Math.min(13, Math.floor(13 * room / widthOf(axis.title.text, font(13)))));
  const [first, more] = wrapped(axis.title.text, room, font(size));
  Object.assign(axis.title, {font: {size}, text: more ? `${first}…` : first});
}

// An axis of cells gets as many ticks as have room.
function fitTicks(axis, room, font) {
  const cells = Math.abs(axis.range[1] - axis.range[0]), labels = [String(cells), ...Object.values(axis.labelalias)];
  const widest = labels.reduce((one, other) => other.length > one.length ? other : one);
  const least = cells * (widthOf(widest, font(12)) + 18) / room;
  axis.dtick = [1, 2, 4, 5, 8, 10, 16, 20, 32, 64].find(step => step >= least) ?? Math.ceil(least);
}

function fitNotes(layout, room, font) {
  let most = 1;
  for (const note of layout.annotations?.filter(each => each.name === "wraps") ?? []) {
    const lines = wrapped(note.text, room * (layout.meta?.note_share ?? 1 - note.x) - 8, `600 ${font(12)}`);
    Object.assign(note, {text: lines.join("<br>"), align: "left"});
    most = Math.max(most, lines.length);
  }
  layout.height += (most - 1) * 12 * LINE * (layout.meta?.note_rows ?? 0);
}

// Values are written in all of their cells or in none.
function fitValues(trace, layout, across, font) {
  const [columns, rows] = [layout.xaxis, layout.yaxis].map(({range}) => Math.abs(range[1] - range[0]));
  const widest = Math.max(...trace.text.map(text => widthOf(text, font(10))));
  const down = layout.height - layout.margin.t - layout.margin.b;
  const size = Math.floor(Math.min(12, 10 * (across / columns - 3) / widest, down / rows / 1.45));
  return {...trace, visible: size >= 8, textfont: {...trace.textfont, size}};
}

export function fitted(figure, width, family) {
  const layout = {...structuredClone(figure.layout), width}, font = size => `${size}px ${family}`;
  const across = width - layout.margin.l - layout.margin.r;
  const labelled = layout.yaxis?.automargin && layout.yaxis.visible !== false ? 90 : 0; // what tick labels may take
  if (layout.title?.text) fitTitle(layout, font);
  if (layout.xaxis) fitAxisTitle(layout.xaxis, across + 2 * Math.min(layout.margin.l, layout.margin.r) - 12, font);
  if (layout.yaxis) fitAxisTitle(layout.yaxis, layout.height - layout.margin.t - layout.margin.b, font);
  if (layout.xaxis?.labelalias) fitTicks(layout.xaxis, across - labelled, font);
  fitNotes(layout, across - labelled, font);
  const data = figure.data.map(trace => {
    if (trace.name === "values" && trace.mode === "text") return fitValues(trace, layout, across, font);
    const inLegend = layout.showlegend && trace.name && trace.showlegend !== false;
    return inLegend ? {...trace, name: wrapped(trace.name, across - 100, font(12)).join("<br>")} : trace;
  });
  return {data, layout, frames: figure.frames};
}

// After drawing: of ticks, and of labels that a legend or a hover repeats, hides those that collide or stick out.
export function thinOut(plot) {
  const optional = (plot.layout.annotations ?? []).flatMap((note, index) =>
    note.name === "optional" ? [...plot.querySelectorAll(`.annotation[data-index="${index}"]`)] : []);
  const labels = [...plot.querySelectorAll('g[class$="tick"] > text, .textpoint > text'), ...optional];
  const frame = plot.getBoundingClientRect();
  const kept = [...plot.querySelectorAll(".legendtext")].map(text => text.getBoundingClientRect());
  const boxes = labels.map(label => label.getBoundingClientRect());
  boxes.forEach((box, index) => {
    const outside = box.left < frame.left || box.right > frame.right || box.top < frame.top || box.bottom > frame.bottom;
    const blank = 0.15 * box.height; // a line of text is taller than its letters
    const collides = kept.some(other => box.left < other.right + 1 && other.left < box.right + 1
      && box.top + blank < other.bottom - blank && other.top + blank < box.bottom - blank);
    labels[index].style.visibility = outside || collides ? "hidden" : "";
    if (!outside && !collides) kept.push(box);
  });
}
