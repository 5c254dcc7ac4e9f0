// A table in which a click anywhere on a row chooses it, and one on a heading sorts. The server keeps both.

function element(tag, parent, properties = {}) {
  return parent.appendChild(Object.assign(document.createElement(tag), properties));
}

function drawHeadings(table, data, send) {
  const line = element("tr", element("thead", table));
  for (const {name, label, help, look} of data.columns) {
    const heading = element("th", line, {scope: "col", className: look, title: help});
    const isSorted = name === data.sorted;
    if (isSorted) heading.setAttribute("aria-sort", data.descending ? "descending" : "ascending");
    const arrow = isSorted ? (data.descending ? " ↓" : " ↑") : "";
    element("button", heading, {type: "button", textContent: label + arrow, onclick: () => send("sort", name)});
  }
}

function drawRows(table, data, send) {
  const body = element("tbody", table);
  const choose = line => {
    if (!line) return;
    for (const other of body.rows) mark(other, other === line);
    line.focus();
    send("choose", Number(line.dataset.number));
  };
  for (const {number, cells} of data.rows) {
    const line = element("tr", body, {onclick: () => choose(line)});
    line.dataset.number = number;
    line.onkeydown = event => {
      const next = {ArrowDown: line.nextSibling, ArrowUp: line.previousSibling}[event.key];
      if (next === undefined) return;
      event.preventDefault();
      choose(next);
    };
    cells.forEach((text, index) => element("td", line, {textContent: text, className: data.columns[index].look}));
  }
}

function mark(line, isChosen) {
  line.setAttribute("aria-selected", isChosen);
  line.tabIndex = isChosen ? 0 : -1;
}

export default function ({data, parentElement, setTriggerValue}) {
  const frame = parentElement.querySelector(".tilescope-table") ?? element("div", parentElement);
  const content = JSON.stringify([data.columns, data.rows, data.sorted, data.descending]);
  const isNew = frame.content !== content;
  frame.className = "tilescope-table";
  frame.send = setTriggerValue;
  if (isNew) {
    const focused = [...frame.querySelectorAll("button")].indexOf(document.activeElement);
    frame.content = content;
    frame.replaceChildren();
    const table = element("table", frame, {role: "grid", ariaLabel: data.label});
    const send = (name, value) => frame.send(name, value);
    drawHeadings(table, data, send);
    drawRows(table, data, send);
    frame.querySelectorAll("button")[focused]?.focus();
  }
  for (const line of frame.querySelector("tbody").rows) mark(line, Number(line.dataset.number) === data.chosen);
  const chosen = frame.querySelector('[aria-selected="true"]');
  if (isNew && chosen) frame.scrollTop = chosen.offsetTop - frame.clientHeight / 2;
}
