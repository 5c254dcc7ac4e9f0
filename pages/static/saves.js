// Asks for one rerun when the operator's files are no longer those that the page was drawn from.
const EVERY_MS = 400;
let current = null;

async function editionOf(op) {
  try {
    const reply = await fetch(new URL(`tilescope/edition/${encodeURIComponent(op)}`, location.href), {cache: "no-store"});
    return reply.ok ? await reply.text() : null;
  } catch {
    return null; // the server is away, and Streamlit says so
  }
}

export default function mount({data, parentElement, setTriggerValue}) {
  current = data;
  const look = async () => {
    const edition = document.hidden ? null : await editionOf(data.op);
    if (current !== data || !parentElement.isConnected) return;
    if (edition && edition !== data.edition) setTriggerValue("saved", edition);
    else setTimeout(look, EVERY_MS);
  };
  setTimeout(look, EVERY_MS);
}
