// A click on a button or a link acts on what has been typed, with or without Enter. Streamlit would send the text and
// the click together, to a button that was made for the old text. So the click waits until the page has caught up.
if (!window.tilescopeTyped) {
  window.tilescopeTyped = true;
  const BOXES = ':is([data-testid="stTextInput"] input, textarea):not([data-testid="stForm"] *)';
  const ACTIONS = ':is([data-testid="stButton"], [data-testid="stDownloadButton"]) button, a[href]';
  const START_MS = 600; // if no run has begun by then, the text was what the page already had
  const isRunning = () => !document.querySelector('[data-test-script-state="notRunning"]');
  const isStale = element => element.closest('[data-stale="true"]');
  const pause = () => new Promise(resolve => setTimeout(resolve, 20));
  const twinsOf = action => [...document.querySelectorAll(ACTIONS)].filter(one => one.textContent === action.textContent);
  let edited = null, sent = null, replaying = false; // the box with unsent text; the run that sent text asked for

  async function watchRun(box) {
    const run = sent = {box, begun: false}, giveUp = performance.now() + START_MS;
    edited = null;
    while (!isRunning() && performance.now() < giveUp) await pause();
    run.begun = true;
    while (isRunning() && sent === run) await pause();
    if (sent === run) sent = null;
  }

  // A long run, such as a hunt, is not waited for: it is enough that it has drawn the button, or for a link the box.
  async function replay(action) {
    const place = twinsOf(action).indexOf(action), found = () => action.isConnected ? action : twinsOf(action)[place];
    const isReady = one => one && !isStale(one) && !isStale(sent.box);
    while (sent && !(sent.begun && isReady(found()))) await pause();
    replaying = true;
    found()?.click();
    replaying = false;
  }

  const held = event => !replaying && (edited?.isConnected || sent) && event.target.closest?.(ACTIONS);
  const on = (name, listener) => addEventListener(name, listener, true);
  on("input", ({target}) => { if (target.matches(BOXES)) edited = target; });
  on("focusout", ({target}) => target === edited && watchRun(target));
  on("keydown", ({key, target, ctrlKey, metaKey}) =>
    key === "Enter" && target === edited && (target.tagName === "INPUT" || ctrlKey || metaKey) && watchRun(target));
  on("mousedown", event => held(event) && event.preventDefault()); // the page must not move under the press
  on("click", event => {
    const action = held(event);
    if (!action || event.ctrlKey || event.metaKey || event.shiftKey) return;
    event.preventDefault();
    event.stopPropagation();
    edited?.blur();
    replay(action);
  });
}
