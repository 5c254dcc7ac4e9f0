// Keeps a student's progress in this browser, and brings what they should see next into view.
const KEY = "tilescope.progress";
const NARROW = 720;
const OPEN_SIDEBAR = '[data-testid="stSidebarCollapseButton"] button[aria-expanded="true"]';
let last = {};

// Storage may be switched off or full. The lessons then work as before, and only forget.
function stored() {
  try {
    return {...JSON.parse(localStorage.getItem(KEY))};
  } catch {
    return {};
  }
}

function store(progress) {
  try {
    localStorage.setItem(KEY, JSON.stringify(progress));
  } catch {}
}

// Only this lesson's entry is written, so that two tabs do not undo each other's work.
function keep({lesson, entry, resets}) {
  const progress = resets > (last.resets ?? resets) ? {} : stored();
  if (entry) progress[lesson] = {...entry, done: entry.done || progress[lesson]?.done === true};
  store(progress);
}

function scroll({lesson, checks}) {
  const main = document.querySelector('[data-testid="stMain"]');
  if (last.lesson && lesson !== last.lesson) {
    main.scrollTo({top: 0});
    if (innerWidth <= NARROW) document.querySelector(OPEN_SIDEBAR)?.click(); // there it covers the lesson
  } else if (checks > last.checks) {
    const block = main.clientWidth <= NARROW ? "start" : "nearest"; // narrow, the pictures follow the verdict
    document.querySelector(".st-key-lesson-verdict")?.scrollIntoView({block});
  }
}

export default function mount({data, setTriggerValue}) {
  if (data.waiting) setTriggerValue("stored", JSON.stringify(stored()));
  else keep(data);
  scroll(data);
  last = data;
}
