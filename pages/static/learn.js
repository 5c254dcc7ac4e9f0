// Keeps a student's progress in this browser, and brings what they should see next into view.
const KEY = "tilescope.progress", LESSON_KEY = "tilescope.lesson";
const NARROW = 720;
const OPEN_SIDEBAR = '[data-testid="stSidebarCollapseButton"] button[aria-expanded="true"]';
let last = {}, known, tell; // `known` is the stored progress of which this tab's session has a copy

// Storage may be switched off or full. The lessons then work as before, and only forget.
function read(key) {
  try {
    return JSON.parse(localStorage.getItem(key));
  } catch {
    return null;
  }
}

function write(key, value) {
  try {
    localStorage.setItem(key, JSON.stringify(value));
  } catch {}
}

const stored = () => JSON.stringify({...read(KEY)});

function keep({lesson, entry, resets}) {
  const progress = resets > (last.resets ?? resets) ? {} : JSON.parse(known);
  if (entry) progress[lesson] = entry;
  write(KEY, progress);
  write(LESSON_KEY, lesson);
  known = stored();
}

function lead({lesson, checks}) {
  const main = document.querySelector('[data-testid="stMain"]');
  if (last.lesson && lesson !== last.lesson) {
    main.scrollTo({top: 0});
    if (innerWidth <= NARROW) document.querySelector(OPEN_SIDEBAR)?.click(); // there it covers the lesson
    // The keyboard goes on from the lesson's start, unless it is going through the contents.
    const start = !document.activeElement.closest('[data-testid="stSidebar"]') && main.querySelector(".st-key-lesson");
    if (start) Object.assign(start, {tabIndex: -1}).focus({preventScroll: true});
  } else if (checks > last.checks) {
    const block = main.clientWidth <= NARROW ? "start" : "nearest"; // narrow, the pictures follow the verdict
    document.querySelector(".st-key-lesson-verdict")?.scrollIntoView({block});
  }
}

// Another tab has changed the progress. This one only takes it over: were it to write too, the two would never end.
addEventListener("storage", ({key}) => { if (key !== LESSON_KEY && stored() !== known) tell?.(); });

export default function mount({data, parentElement, setTriggerValue}) {
  tell = () => {
    if (parentElement.isConnected) setTriggerValue("stored", {progress: known = stored(), lesson: read(LESSON_KEY)});
  };
  if (data.waiting || stored() !== known) tell();
  else if (!data.overtaken) keep(data);
  lead(data);
  last = data.waiting ? {} : data;
}
