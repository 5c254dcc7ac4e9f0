// Tells the page once what has been sent so far, its inputs, is on the screen.
export default async function mount({parentElement, setTriggerValue}) {
  const frame = () => new Promise(requestAnimationFrame);
  while (document.querySelector('[data-testid="stSkeleton"]')) await frame();
  await frame();
  await frame();
  if (parentElement.isConnected) setTriggerValue("ready", true);
}
