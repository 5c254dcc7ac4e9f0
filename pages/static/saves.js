// Asks for a rerun when an operator's file has been saved since the page began to be drawn.
const EVERY_MS = 400;
let current = null;

async function savesSoFar() {
  try {
    const reply = await fetch(new URL("saves/count", import.meta.url), {cache: "no-store"});
    return reply.ok ? await reply.json() : null;
  } catch {
    return null; // the server is away, and Streamlit says so
  }
}

export default function mount({data, parentElement, setTriggerValue}) {
  current = data;
  let told = data.saves;
  const look = async () => {
    const saves = document.hidden ? null : await savesSoFar();
    if (current !== data || !parentElement.isConnected) return;
    if (saves !== null && saves !== told) setTriggerValue("saved", told = saves);
    setTimeout(look, EVERY_MS);
  };
  setTimeout(look, EVERY_MS);
}
