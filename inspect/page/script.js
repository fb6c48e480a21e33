"use strict";
// Names reach the page only as text nodes and titles, never as markup.

const ROW = 28, LANE = 22, HISTORY = 120, STALL_SECONDS = 5;
const HUES = ["#2f74e0", "#0f9488", "#9257e0", "#d2479a", "#6b9312", "#0a94c4", "#a9713c"];
const hues = new Map();
const compact = new Intl.NumberFormat("en", { notation: "compact", maximumSignificantDigits: 3 });
const count = n => n < 10000 ? String(n) : compact.format(n);
const perSecond = n => `${compact.format(n)}/s`;
const duration = s => s < 120 ? `${Math.floor(s)} s` : `${Math.floor(s / 60)} min`;

function html(tag, className, ...children) {
  const node = document.createElement(tag);
  if (className) node.className = className;
  node.append(...children.filter(Boolean));
  return node;
}

function svg(tag, attributes, ...children) {
  const node = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  node.append(...children);
  return node;
}

function coloured(scheduler, node) {
  if (scheduler) node.style.setProperty("--hue", hues.get(scheduler));
  return node;
}

// A scheduler keeps its colour for as long as it is shown.
function assignHues(report) {
  const names = new Set([...report.schedulers.map(s => s.name), ...report.pipelines.flatMap(p => p.stages.map(s => s.scheduler))]);
  for (const name of hues.keys()) if (!names.has(name)) hues.delete(name);
  for (const name of names) {
    const used = new Set(hues.values());
    if (name && !hues.has(name)) hues.set(name, HUES.find(hue => !used.has(hue)) ?? HUES[hues.size % HUES.length]);
  }
}

function chart(values, top, className = "") {
  const scale = Math.max(top, ...values) || 1, last = Math.max(values.length - 1, 1);
  const points = values.map((value, i) => `${i},${100 - 94 * value / scale}`).join(" ");
  const span = Math.min(HISTORY, Math.max(last, 15));
  return svg("svg", { class: `chart ${className}`, viewBox: `${last - span} 0 ${span} 100`, preserveAspectRatio: "none" },
    svg("title", {}, `Last ${values.length} s, peak ${compact.format(Math.max(...values))}`),
    svg("polygon", { points: `0,100 ${points} ${values.length - 1},100` }), svg("polyline", { points }));
}

// A source with nothing to say is no fault, and every stream has some slowest stage.
function health(p) {
  const reason = p.bottleneck?.reason;
  if (!reason) return { rank: 4, tone: "", text: "idle" };
  if (p.silent >= STALL_SECONDS) {
    return reason === "waiting on upstream"
      ? { rank: 2, tone: "", text: `quiet for ${duration(p.silent)}` }
      : { rank: 0, tone: "bad", text: `stalled for ${duration(p.silent)}` };
  }
  return reason === "waiting on upstream" || reason === "working"
    ? { rank: 3, tone: "good", text: "flowing" }
    : { rank: 1, tone: "warn", text: "held back" };
}

function level(value, bound, subscriptions) {
  if (value < 0) return html("td", "dim", bound > 0 ? `? / ${count(bound)}` : "?");
  if (bound <= 0) return html("td", "", (bound < 0 || value > 0) && count(value));
  const total = bound * Math.max(1, subscriptions);
  const cell = html("td", value >= 0.9 * total ? "level full" : "level", `${count(value)} / ${count(total)}`);
  cell.style.setProperty("--full", `${100 * value / total}%`);
  return cell;
}

function stageRow(stage, lane, isBottleneck) {
  // "No demand" beside a demand figure would read as a contradiction.
  const state = stage.state === "no demand" && stage.demand !== 0 ? "downstream is busy" : stage.state;
  const name = html("td", "", html("span", "stage", stage.operator, stage.label && html("b", "", ` ${stage.label}`)));
  name.style.paddingLeft = `${28 + lane * LANE}px`;
  name.title = `${stage.operator} ${stage.label}\n${stage.active} running, ${stage.emitted} sent`;
  return coloured(stage.scheduler, html("tr", isBottleneck ? "bottleneck" : "", name,
    html("td", stage.scheduler ? "hued" : "dim", stage.scheduler || "–"),
    html("td", "", perSecond(stage.rate)),
    html("td", "", stage.feeds >= 0 && (stage.demand < 0 ? "∞" : count(stage.demand))),
    level(stage.queue, stage.buffer, stage.active),
    level(stage.inFlight, stage.concurrency, stage.active),
    html("td", "bad toned", stage.failed > 0 && count(stage.failed)),
    html("td", isBottleneck ? "toned" : "dim", isBottleneck && "◀ ", state)));
}

// Elements flow down the rows. An inner stream runs in the lane to the right of the stage that it feeds.
function graph(p) {
  const places = new Map();
  for (const [row, stage] of [...p.stages.entries()].reverse()) {
    const lane = (places.get(stage.feeds)?.lane ?? 0) + (stage.branch ? 1 : 0);
    places.set(stage.id, { lane, x: 14 + lane * LANE, y: (row + 0.5) * ROW });
  }
  const edges = p.stages.filter(stage => stage.feeds >= 0).map(stage => {
    const from = places.get(stage.id), to = places.get(stage.feeds), bend = stage.branch ? from.y + ROW : from.y;
    const d = `M${from.x},${from.y} C${from.x},${bend - 6} ${to.x},${from.y + 6} ${to.x},${bend} V${to.y}`;
    return coloured(stage.scheduler, svg("path", { d: stage.branch ? d : `M${from.x},${from.y} V${to.y}` }));
  });
  const nodes = p.stages.map(stage => {
    const { x, y } = places.get(stage.id);
    return coloured(stage.scheduler, svg("circle", { cx: x, cy: y, r: 6 }));
  });
  const titles = ["Stage", "Runs on", "Rate", "Demand", "Queue", "In flight", "Errors", "State"];
  return html("div", "graph",
    html("table", "", html("thead", "", html("tr", "", ...titles.map(title => html("th", "", title)))),
      html("tbody", "", ...p.stages.map(s => stageRow(s, places.get(s.id).lane, s.id === p.bottleneck?.stage)))),
    svg("svg", { class: "edges", width: 300, height: p.stages.length * ROW, "aria-hidden": true }, ...edges, ...nodes));
}

function pipelineCard(p) {
  const { tone, text } = health(p), found = p.bottleneck;
  return html("section", `card ${tone}`,
    html("div", "head", html("h2", "", p.name), html("span", "badge", text),
      ...Object.entries(p.tags).map(([key, value]) => html("span", "tag", `${key}=${value}`)),
      html("span", "dim end", `${count(p.active)} running, ${count(p.started)} started, ${count(p.failed)} failed`),
      chart(p.history, 0), html("b", "", perSecond(p.rate))),
    found && html("div", "verdict",
      html("p", "toned", `Bottleneck at ${found.title}: ${found.reason}`),
      html("p", "", found.detail, html("span", "dim", ` Seen in ${Math.round(100 * found.share)}% of recent samples.`))),
    ...p.warnings.map(warning => html("p", "warning", html("b", "", "Warning: "), warning)),
    p.truncated && html("p", "warning", "It has more stages than are tracked, so the bottleneck may lie above those shown."),
    graph(p));
}

function limiterCard(l) {
  const isScheduler = l.kind === "scheduler", isCapped = l.capacity > 0 && l.kind !== "rate limit";
  const refused = l.rejected - l.history[0].rejected;
  const alarm = l.state && l.state !== "closed" ? l.state : l.waiting > 0 && "full";
  const series = (label, figure, drawn) => html("div", "series", html("div", "head", html("span", "dim", label), html("b", "end", figure)), drawn);
  return coloured(isScheduler && l.name, html("section", "card",
    html("div", "head", html("h3", isScheduler ? "hued" : "", l.name), !isScheduler && html("span", "dim", l.kind),
      alarm && html("span", "badge warn end", alarm)),
    series(isScheduler ? "Running" : "In use", count(l.running) + (isCapped ? ` / ${count(l.capacity)}` : ""),
      chart(l.history.map(u => u.running), isCapped ? l.capacity : 0)),
    l.history.some(u => u.waiting > 0) && series(isScheduler ? "Queued" : "Waiting", count(l.waiting), chart(l.history.map(u => u.waiting), 0, "waiting")),
    l.rejected > 0 && html("p", refused > 0 ? "series bad toned" : "series dim", `Rejected ${count(l.rejected)}, ${count(refused)} lately`)));
}

function render(report) {
  assignHues(report);
  const cards = report.pipelines.toSorted((a, b) => health(a).rank - health(b).rank).map(pipelineCard);
  if (cards.length === 0) {
    cards.push(html("p", "card", "No pipeline yet. Give a stream a Name, and subscribe with a context from Inspector.Watch."));
  }
  if (report.unlisted > 0) {
    cards.push(html("p", "card warning", `Subscriptions left out because too many pipelines were running: ${count(report.unlisted)}.`));
  }
  // New cards would otherwise forget how far they were scrolled sideways.
  const graphs = () => [...document.querySelectorAll(".graph")], offsets = graphs().map(g => g.scrollLeft);
  document.getElementById("pipelines").replaceChildren(...cards);
  graphs().forEach((g, i) => { g.scrollLeft = offsets[i] ?? 0; });

  const group = (title, limiters) => limiters.length ? [html("h2", "", title), ...limiters.map(limiterCard)] : [];
  document.getElementById("limiters").replaceChildren(...group("Schedulers", report.schedulers), ...group("Guards", report.guards));
  const tally = (tone, text) => {
    const n = report.pipelines.filter(p => health(p).tone === tone).length;
    return n > 0 && html("span", `badge ${tone}`, `${n} ${text}`);
  };
  document.getElementById("summary").replaceChildren(html("span", "head", tally("bad", "stalled"), tally("warn", "held back"), tally("good", "flowing")));
}

let paused = false, sampledAt = "never";

async function refresh() {
  const clock = document.getElementById("clock");
  try {
    const response = await fetch(`${location.origin}${location.pathname}?format=json`, { signal: AbortSignal.timeout(10000) });
    if (!response.ok) throw new Error(`HTTP ${response.status}`);
    const report = await response.json();
    if (paused) return;
    render(report);
    sampledAt = new Date(report.time).toLocaleTimeString();
    clock.textContent = `Sampled at ${sampledAt}`;
    document.body.classList.remove("stale");
  } catch (error) {
    clock.textContent = `No answer (${error.message}). Last sample: ${sampledAt}`;
    document.body.classList.add("stale");
  }
}

async function poll() {
  if (!paused) await refresh();
  setTimeout(poll, 1000);
}

document.getElementById("pause").addEventListener("click", event => {
  paused = !paused;
  event.target.textContent = paused ? "Resume" : "Pause";
});
poll();
