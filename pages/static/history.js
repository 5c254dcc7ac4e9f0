// One step for the Back button for each thing that the user does. Streamlit would add one for every change of the
// address, and since a page completes a partial address as it opens, Back could then never leave it.
if (!window.tilescopeHistory) {
  window.tilescopeHistory = true;
  let acted = false;
  const push = history.pushState.bind(history);
  for (const name of ["pointerup", "keydown", "input"]) addEventListener(name, () => { acted = true; }, true);
  addEventListener("popstate", () => { acted = false; });
  history.pushState = (...address) => {
    acted ? push(...address) : history.replaceState(...address);
    acted = false;
  };
}
