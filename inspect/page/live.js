// Polling, and saying whether what is shown is live.

// A report is renewed each second, so polls twice as frequent see a new one well within STALE_MS.
const POLL_MS = 500, STALE_MS = 2500, GIVE_UP_MS = 5000;
let paused = false, shown = "", watchdog;

// The status is announced by screen readers, so it changes only when the state does.
function setStatus(text) {
  update(document.getElementById("status"), [new Text(text)]);
  document.body.classList.toggle("stale", text !== "Live");
}

function expectReport() {
  clearTimeout(watchdog);
  watchdog = setTimeout(() => paused || setStatus("Not live: no new sample"), STALE_MS);
}

async function fetchReport() {
  const response = await fetch(`${location.origin}${location.pathname}?format=json`, { signal: AbortSignal.timeout(GIVE_UP_MS) });
  if (!response.ok) throw new Error(`HTTP ${response.status}`);
  return response.json();
}

async function refresh() {
  let report;
  try {
    report = await fetchReport();
  } catch (error) {
    clearTimeout(watchdog);
    if (!paused) setStatus(`Not live: no answer (${error.message})`);
    return;
  }
  if (paused || report.time === shown) return;
  shown = report.time;
  render(report);
  update(document.getElementById("clock"), [new Text(`Sampled at ${timeOfDay(shown)}`)]);
  setStatus("Live");
  expectReport();
}

async function poll() {
  try {
    if (!paused) await refresh();
  } finally {
    setTimeout(poll, POLL_MS);
  }
}

document.getElementById("pause").addEventListener("click", event => {
  paused = !paused;
  event.target.textContent = paused ? "Resume" : "Pause";
  setStatus(paused ? "Not live: paused" : "Connecting");
  expectReport();
});
expectReport();
poll();
