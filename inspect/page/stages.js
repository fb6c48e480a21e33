// The table of a pipeline's stages.

const ROW = 28, LANE = 18, GUTTER = 42;

function level(value, bound, subscriptions) {
  if (value < 0) return html("td", "dim", bound > 0 ? `? / ${count(bound)}` : "?");
  if (bound <= 0) return html("td", "", (bound < 0 || value > 0) && count(value));
  const total = bound * Math.max(1, subscriptions);
  const cell = html("td", bound > 1 && value >= 0.9 * total ? "level full" : "level", `${count(value)} / ${count(total)}`);
  cell.style.setProperty("--full", `${100 * value / total}%`);
  return cell;
}

function stateOf(stage) {
  // "No demand" beside a demand figure would read as a contradiction, as would "idle" beside a rate.
  if (stage.state === "no demand" && stage.demand !== 0) return "downstream is busy";
  return stage.state === "idle" && stage.rate + stage.errorRate > 0 ? "between runs" : stage.state;
}

function stageRow(p, stage, row, lane) {
  const isBottleneck = stage.id === p.bottleneck?.stage, raises = p.errors.some(origin => origin.stage === stage.id);
  const name = having({ scope: "row", title: `${stage.operator} ${stage.label}\n${stage.active} running, ${stage.emitted} sent, ${stage.raised} errors in all` },
    html("th", "", html("span", "row dim", String(row + 1)), html("span", "stage", stage.operator, stage.label && html("b", "", ` ${stage.label}`))));
  name.style.paddingLeft = `${GUTTER + 12 + lane * LANE}px`;
  const marks = [isBottleneck && "bottleneck", raises && "origin"].filter(Boolean).join(" ");
  return having({ id: rowID(p, stage.id) }, keyed(stage.id, coloured(stage.scheduler, html("tr", marks, name,
    html("td", stage.scheduler ? "hued" : "dim", stage.scheduler || "–"),
    html("td", "", perSecond(stage.rate)),
    html("td", raises ? "toned" : "dim", raises ? perSecond(stage.errorRate) : stage.raised > 0 && `${count(stage.raised)} ever`),
    html("td", "", stage.feeds >= 0 && (stage.demand < 0 ? "∞" : count(stage.demand))),
    level(stage.queue, stage.buffer, stage.active),
    level(stage.inFlight, stage.concurrency, stage.active),
    html("td", isBottleneck ? "toned" : "dim", (isBottleneck ? "◀ " : "") + stateOf(stage))))));
}

// Elements flow down the rows. An inner stream runs in the lane to the right of the stage that it feeds.
function stageTable(p) {
  const places = new Map();
  for (const [row, stage] of [...p.stages.entries()].reverse()) {
    const lane = (places.get(stage.feeds)?.lane ?? 0) + (stage.branch ? 1 : 0);
    places.set(stage.id, { lane, x: GUTTER + lane * LANE, y: (row + 0.5) * ROW });
  }
  const edges = p.stages.filter(stage => stage.feeds >= 0).map(stage => {
    const from = places.get(stage.id), to = places.get(stage.feeds), bend = from.y + ROW;
    const curve = stage.branch ? `C${from.x},${bend - 6} ${to.x},${from.y + 6} ${to.x},${bend}` : "";
    return coloured(stage.scheduler, svg("path", { d: `M${from.x},${from.y} ${curve} V${to.y}` }));
  });
  const nodes = p.stages.map(stage => {
    const { x, y } = places.get(stage.id);
    return coloured(stage.scheduler, svg("circle", { cx: x, cy: y, r: 6 }));
  });
  const heads = ["Stage", "Runs on", "Rate", "Errors", "Demand", "Queue", "In flight", "State"].map(title => html("th", "", title));
  // The drawing hangs from the first heading, so that it stays with the names when the table scrolls.
  heads[0].append(svg("svg", { class: "edges", height: p.stages.length * ROW, "aria-hidden": true }, ...edges, ...nodes));
  return having({ tabindex: 0, role: "region", "aria-label": `Stages of ${p.name}` }, html("div", "graph scrolls",
    html("table", "", html("thead", "", html("tr", "", ...heads)),
      html("tbody", "", ...p.stages.map((stage, row) => stageRow(p, stage, row, places.get(stage.id).lane))))));
}
