// Tells the page once the sidebar's inputs are on the screen.
export default async function mount({parentElement, setTriggerValue}) {
  const frame = () => new Promise(requestAnimationFrame);
  while (document.querySelector('[data-testid="stSidebar"] [data-testid="stSkeleton"]')) await frame();
  await frame();
  await frame();
  if (parentElement.isConnected) setTriggerValue("ready", true);
}
