// A kernel's source. A line that does some work can be chosen, and what the maps select is kept in view.
const LEADS = ['[aria-pressed="true"]', ".marked", ".line.error", ".line.doubt", "[data-line]"];

function reveal(frame) {
  const line = LEADS.map(selector => frame.querySelector(selector)).find(Boolean);
  if (!line) return;
  const top = line.offsetTop - frame.scrollTop;
  if (top < 0 || top > frame.clientHeight - 60) frame.scrollTop = line.offsetTop - 40;
}

export default function mount({data, parentElement, setTriggerValue}) {
  const frame = parentElement.querySelector(".tilescope-listing")
    ?? parentElement.appendChild(Object.assign(document.createElement("div"), {className: "tilescope-listing"}));
  const choose = event => {
    const line = event.target.closest("[data-line]");
    if (!line || !getSelection().isCollapsed) return; // text is being copied
    event.preventDefault();
    setTriggerValue("line", Number(line.dataset.line));
  };
  frame.onclick = choose;
  frame.onkeydown = event => { if (["Enter", " "].includes(event.key)) choose(event); };
  frame.style.maxHeight = data.height ? `${data.height}px` : "";
  if (frame.html === data.html) return;
  const focused = frame.contains(document.activeElement) && document.activeElement.dataset.line;
  frame.innerHTML = frame.html = data.html; // the server has escaped the source
  if (focused) frame.querySelector(`[data-line="${focused}"]`)?.focus({preventScroll: true});
  reveal(frame);
}
