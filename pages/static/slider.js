// A slider beside a text box. While it is held, Explore's maps follow it; letting go changes the case.
import {preview} from "./chart.js";

const page = document.documentElement;
const MOST_LAG_MS = 2000;

class Slider {
  constructor(parent) {
    this.input = Object.assign(document.createElement("input"), {type: "range", className: "tilescope-slider"});
    parent.append(this.input);
    this.input.addEventListener("input", () => this.moved());
    this.input.addEventListener("change", () => this.commit());
    this.input.addEventListener("pointerdown", () => { this.held = true; });
    for (const name of ["pointerup", "pointercancel"]) {
      this.input.addEventListener(name, () => { this.held = false; this.follow(); });
    }
  }

  commit() {
    this.sent = {value: Number(this.input.value), at: performance.now()};
    this.send("value", this.input.value);
  }

  update(data, send) {
    clearTimeout(this.later);
    Object.assign(this, {data, send});
    this.input.ariaLabel = data.label;
    if (this.held) return;
    // After quick presses of an arrow key, the answer to an earlier one must not pull the thumb back.
    if (this.sent && this.sent.value !== data.value && performance.now() - this.sent.at < MOST_LAG_MS) {
      this.later = setTimeout(() => this.update(data, send), MOST_LAG_MS);
      return;
    }
    this.sent = null;
    Object.assign(this.input, {min: data.least, max: data.most, step: data.step, value: data.value});
    this.rest = this.shown = this.input.value;
    this.endPreview();
  }

  moved() {
    this.beside.dataset.dragged = this.input.value;
    if (this.data.live) page.dataset.preview ??= "shown";
    this.follow();
  }

  // One request is in flight at a time, and the next is sent before the last one's figures are drawn.
  async follow() {
    if (this.following) return;
    this.following = true;
    try {
      let next = this.ask();
      while (next) {
        const reply = await next;
        if (!page.dataset.preview) break;
        next = this.ask();
        page.dataset.preview = Object.keys(reply.figures).length ? "shown" : "refused";
        document.querySelector(".st-key-summary")?.setAttribute("data-sentence", reply.sentence);
        await preview(reply.figures);
        next ??= this.ask();
      }
    } finally {
      this.following = false;
      if (!this.held && this.input.value === this.rest) this.endPreview(true);
    }
  }

  ask() {
    if (!page.dataset.preview || this.input.value === this.shown) return null;
    this.shown = this.input.value;
    const url = new URL(`preview/${this.data.name}/${this.shown}${location.search}`, import.meta.url);
    url.searchParams.set("page.language", this.data.language);
    return fetch(url).then(response => response.json());
  }

  endPreview(unchanged) {
    if (unchanged) preview(null);
    delete page.dataset.preview;
    delete this.beside.dataset.dragged;
    document.querySelector(".st-key-summary")?.removeAttribute("data-sentence");
  }

  get beside() {
    return this.input.closest('[class*="st-key-slid-"]') ?? this.input;
  }
}

export default function mount({data, parentElement, setTriggerValue}) {
  (parentElement.slider ??= new Slider(parentElement)).update(data, setTriggerValue);
  return () => parentElement.slider.endPreview();
}
