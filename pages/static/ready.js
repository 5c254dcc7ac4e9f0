// Asks for the rest of the page once its inputs are on the screen. Timers, since a hidden tab gets no frames.
export default async function mount({parentElement, setTriggerValue}) {
  const giveUp = performance.now() + 10000;
  do await new Promise(resolve => setTimeout(resolve, 30));
  while (document.querySelector('[data-testid="stSkeleton"]') && performance.now() < giveUp);
  if (parentElement.isConnected) setTriggerValue("ready", true);
}
