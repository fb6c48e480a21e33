// The cards of pipelines and limiters, and the verdicts on them.

const TONES = { "stalled": "bad", "circuit open": "bad", "failing": "bad", "held back": "warn", "flowing": "good", "quiet": "", "idle": "" };
const LIMITER_TONES = { "open": "bad", "half-open": "warn", "rejecting": "bad", "full": "warn" };
const MOST_ORIGINS = 3, SETTLE_MS = 10000;

const isTroubled = p => TONES[p.health] === "bad" || TONES[p.health] === "warn";
const cardID = p => encodeURIComponent(JSON.stringify([p.name, p.tags]));
const rowID = (p, stage) => `${cardID(p)}-${stage}`;
const link = (id, text) => having({ href: `#${id}` }, html("a", "", text));
const tags = p => Object.entries(p.tags).map(([key, value]) => html("span", "tag", `${key}=${value}`));

function badge(p) {
  const lasts = (p.health === "stalled" || p.health === "quiet") && p.silent >= 1;
  return html("span", "badge", lasts ? `${p.health} for ${duration(p.silent)}` : p.health);
}

function stageLink(p, { stage, title }) {
  const row = `row ${p.stages.findIndex(s => s.id === stage) + 1}`;
  return link(rowID(p, stage), title.endsWith(row) ? title : `${title} (${row})`);
}

function breakerNews(guard) {
  if (guard.state && guard.trouble) return { tone: LIMITER_TONES[guard.trouble], text: `Breaker "${guard.name}" is ${guard.state}` };
  return guard.closed && { tone: "good", text: `Breaker "${guard.name}" closed at ${timeOfDay(guard.closed)}` };
}

function finding(key, tone, claim, detail) {
  return keyed(key, html("p", `finding ${tone}`, html("span", "toned", ...claim), " ", html("span", "", detail)));
}

function errorFindings(p) {
  const tone = TONES[p.health] === "bad" ? "bad" : "warn";
  return p.errors.slice(0, MOST_ORIGINS).map(origin => finding(`errors ${origin.stage}`, tone,
    ["Errors arise at ", stageLink(p, origin), `: ${perSecond(origin.rate)}.`],
    `${count(origin.errors)} in the last 10 s, ${percent(origin.share)} of its results.`));
}

// Every running pipeline has a slowest stage. It is part of the trouble only if it makes others wait.
const waits = p => p.health === "stalled" || p.health === "held back" ||
  isTroubled(p) && ["waiting for a permit", "queued on a scheduler"].includes(p.bottleneck?.reason);

// A pipeline in good health always gets this one line, so that the cards below it stay in place.
function bottleneckFinding(p) {
  const found = p.bottleneck;
  if (!found) return finding("bottleneck", "calm", ["No bottleneck."], "No recent sample found it waiting.");
  const claim = ["Bottleneck at ", stageLink(p, found), `: ${found.reason}.`];
  return finding("bottleneck", waits(p) ? "" : "calm", claim, `${found.detail} Seen in ${percent(found.share)} of the samples that found it running.`);
}

function findings(p, report) {
  const breakers = report.guards.filter(guard => p.guards.includes(guard.name)).map(breakerNews).filter(Boolean)
    .map(({ tone, text }) => finding("breaker", tone, [`${text}.`]));
  if (p.suspicion) {
    return [finding("suspicion", "bad", ["Suspected stall at ", stageLink(p, p.suspicion), "."], p.suspicion.detail), ...breakers, ...errorFindings(p)];
  }
  return waits(p) ? [...breakers, bottleneckFinding(p), ...errorFindings(p)] : [...breakers, ...errorFindings(p), bottleneckFinding(p)];
}

const troubledLimiters = (p, report) => [
  ...report.guards.filter(l => l.trouble && p.guards.includes(l.name)),
  ...report.schedulers.filter(l => l.trouble && p.stages.some(stage => stage.scheduler === l.name)),
];

// Each concurrent stage has its row even while it makes no call, so that the cards below stay in place.
function callTable(p) {
  const stages = p.stages.filter(stage => stage.makesCalls);
  const rows = stages.map(stage => {
    const calls = p.calls.find(c => c.stage === stage.id), times = calls ? [calls.waiting, calls.running].flatMap(q => [q.median, q.p99]) : [];
    return keyed(stage.id, html("tr", "",
      having({ scope: "row" }, html("th", "", stageLink(p, { stage: stage.id, title: `${stage.operator} ${stage.label}`.trim() }))),
      ...[0, 1, 2, 3].map(i => html("td", "", calls ? latency(times[i]) : "–"))));
  });
  const titles = ["Calls in the last 10 s", "Waiting, median", "Waiting, p99", "Running, median", "Running, p99"];
  return rows.length > 0 && html("table", "calls",
    html("thead", "", html("tr", "", ...titles.map(title => html("th", "", title)))), html("tbody", "", ...rows));
}

function pipelineCard(p, report) {
  const limiters = isTroubled(p) ? troubledLimiters(p, report) : [];
  return having({ id: cardID(p) }, keyed(cardID(p), html("section", `card ${TONES[p.health]}`,
    html("div", "head", html("h2", "", p.name), badge(p), ...tags(p)),
    html("div", "head totals",
      html("span", "dim", `${count(p.active)} running, ${count(p.started)} started, ${count(p.failed)} failed`),
      p.lag !== null && html("b", "lag", `${count(p.lag)} read and not committed`),
      p.failRate > 0 && html("span", "toned", `${perSecond(p.failRate)} failing`),
      chart(p.history, 0, "end"), html("b", "", perSecond(p.rate))),
    html("div", "verdict", ...findings(p, report)),
    limiters.length > 0 && html("div", "limiters", ...limiters.map(limiterCard)),
    ...p.warnings.map(warning => html("p", "warning", html("b", "", "Warning: "), warning)),
    p.truncated && html("p", "warning", "It has more stages than are tracked, so the bottleneck may lie above those shown."),
    stageTable(p),
    callTable(p))));
}

function limiterCard(l) {
  const isScheduler = l.kind === "scheduler", isCapped = l.capacity > 0 && l.kind !== "rate limit";
  const refused = l.rejected - (l.history.at(-11) ?? l.history[0]).rejected;
  const series = (label, figure, drawn) => html("div", "series", html("div", "head", html("span", "dim", label), html("b", "end", figure)), drawn);
  return keyed(`${l.kind} ${l.name}`, coloured(isScheduler && l.name, html("section", `card limiter ${LIMITER_TONES[l.trouble] ?? ""}`,
    html("div", "head", html("h3", isScheduler ? "hued" : "", l.name), html("span", "dim", l.kind),
      (l.trouble || l.state) && html("span", "badge end", l.trouble || l.state)),
    series(isScheduler ? "Running" : "In use", count(l.running) + (isCapped ? ` / ${count(l.capacity)}` : ""),
      chart(l.history.map(u => u.running), isCapped ? l.capacity : 0)),
    l.history.some(u => u.waiting > 0) && series(isScheduler ? "Queued" : "Waiting", count(l.waiting), chart(l.history.map(u => u.waiting), 0, "waiting")),
    l.rejected > 0 && html("p", refused > 0 ? "series toned" : "series dim", `Rejected ${count(refused)} in the last 10 s, ${count(l.rejected)} ever`))));
}

let troubledAt = new Map();

// Trouble comes first, and all else keeps its order. A card goes back only once it has been
// well for a while, so that one on the edge does not jump to and fro.
function inOrder(report) {
  const now = Date.parse(report.time);
  troubledAt = new Map(report.pipelines.map(p => [cardID(p), isTroubled(p) ? now : troubledAt.get(cardID(p))]));
  const rank = p => TONES[p.health] === "bad" ? 0 : now - troubledAt.get(cardID(p)) < SETTLE_MS ? 1 : 2;
  return report.pipelines.toSorted((a, b) => rank(a) - rank(b));
}

function summary(report) {
  const pipelines = Object.entries(TONES).map(([health, tone]) => {
    const found = report.pipelines.filter(p => p.health === health);
    return found.length > 0 && having({ class: `badge ${tone}` }, keyed(health, link(cardID(found[0]), `${found.length} ${health}`)));
  });
  const limiters = [...report.guards, ...report.schedulers].map(l => {
    const news = breakerNews(l) || l.trouble && { tone: LIMITER_TONES[l.trouble], text: `${l.kind} "${l.name}" is ${l.trouble}` };
    return news && keyed(`${l.kind} ${l.name}`, html("span", `notice toned ${news.tone}`, news.text));
  });
  return [...pipelines, ...limiters].filter(Boolean);
}

function render(report) {
  assignHues(report);
  const cards = inOrder(report).map(p => pipelineCard(p, report));
  if (cards.length === 0) {
    cards.push(html("p", "card", "Pipelines appear when they run. None has run yet."));
  }
  if (report.unlisted > 0) {
    cards.push(html("p", "card warning", `Subscriptions left out because too many pipelines were running: ${count(report.unlisted)}.`));
  }
  const group = (title, limiters) => limiters.length ? [html("h2", "", title), ...limiters.map(limiterCard)] : [];
  update(document.getElementById("pipelines"), cards);
  update(document.getElementById("limiters"), [...group("Schedulers", report.schedulers), ...group("Guards", report.guards)]);
  update(document.getElementById("summary"), summary(report));
}
