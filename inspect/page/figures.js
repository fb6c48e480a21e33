// Numbers, charts and the colours of schedulers.

const HISTORY = 120, HUES = 7;
const compact = new Intl.NumberFormat("en", { notation: "compact", maximumSignificantDigits: 3 });
const count = n => n < 10000 ? String(n) : compact.format(n);
const perSecond = n => `${compact.format(n)}/s`;
const percent = share => share < 0.01 ? "under 1%" : `${Math.round(100 * share)}%`;
const duration = s => s < 120 ? `${Math.floor(s)} s` : `${Math.floor(s / 60)} min`;
const UNITS = [[1, "s"], [1e-3, "ms"], [1e-6, "µs"], [1e-9, "ns"]];
const twoDigits = new Intl.NumberFormat("en", { maximumSignificantDigits: 2 });

function latency(seconds) {
  const [size, unit] = UNITS.find(([size]) => seconds >= 0.995 * size) ?? [];
  return unit ? `${twoDigits.format(seconds / size)} ${unit}` : "0";
}

const timeOfDay = time => new Date(time).toLocaleTimeString();

function chart(values, top, className = "") {
  const scale = Math.max(top, ...values) || 1, last = Math.max(values.length - 1, 1);
  const points = values.map((value, i) => `${i},${100 - 94 * value / scale}`).join(" ");
  const span = Math.min(HISTORY, Math.max(last, 15));
  return svg("svg", { class: `chart ${className}`, viewBox: `${last - span} 0 ${span} 100`, preserveAspectRatio: "none" },
    svg("title", {}, `Last ${values.length} s, peak ${compact.format(Math.max(...values))}`),
    svg("polygon", { points: `0,100 ${points} ${values.length - 1},100` }), svg("polyline", { points }));
}

const hues = new Map();

function coloured(scheduler, node) {
  if (scheduler) node.style.setProperty("--hue", `var(--hue${hues.get(scheduler)})`);
  return node;
}

// A scheduler keeps its colour for as long as it is shown.
function assignHues(report) {
  const names = new Set([...report.schedulers.map(s => s.name), ...report.pipelines.flatMap(p => p.stages.map(s => s.scheduler))]);
  for (const name of hues.keys()) if (!names.has(name)) hues.delete(name);
  for (const name of names) {
    const used = new Set(hues.values());
    if (name && !hues.has(name)) hues.set(name, [...Array(HUES).keys()].find(hue => !used.has(hue)) ?? hues.size % HUES);
  }
}
