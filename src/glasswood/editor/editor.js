// Draws the state that the server sends, and sends back what the analyst does. Users' text goes in as text alone.

const WIDTH = 480;
const HEIGHT = 84;
const SVG_TAGS = new Set(["svg", "g", "rect", "line", "circle", "text"]);
const byId = (id) => document.getElementById(id);
const count = new Intl.NumberFormat("en", { maximumFractionDigits: 0 });
const amount = new Intl.NumberFormat("en", { maximumSignificantDigits: 3 });

let state = null;
let queue = Promise.resolve();

function make(tag, attributes = {}, ...children) {
  const node = SVG_TAGS.has(tag) ? document.createElementNS("http://www.w3.org/2000/svg", tag) : document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) node.addEventListener(name.slice(2), value);
    else node.setAttribute(name, value);
  }
  node.append(...children.flat().filter((child) => child !== null));
  return node;
}

/** Requests go one at a time. */
function ask(command, fields = {}) {
  queue = queue.then(() => send(command, fields));
  return queue;
}

async function send(command, fields) {
  document.body.setAttribute("aria-busy", "true");
  let answer;
  try {
    const body = JSON.stringify({ command, version: state?.version ?? 0, ...fields });
    answer = await (await fetch("ask", { method: "POST", headers: { "X-Token": location.hash.slice(1) }, body })).json();
  } catch {
    answer = { error: "The editor has stopped. Your earlier edits are kept: start it again to go on." };
  }
  const isNews = command !== "state" || answer.state?.version !== state?.version;
  if (isNews) {
    byId("error").textContent = answer.error ?? "";
    byId("lines").replaceChildren(...(answer.lines ?? []).map((line) => make("p", {}, line)));
    if (answer.state) draw(answer.state);
  }
  document.body.setAttribute("aria-busy", "false");
  return answer;
}

/** It names rows by their places on the page as it is now, so it holds only for this version. */
const change = (action, part, fields = {}) => ask("change", { version: state.version, change: { action, title: part.title, ...fields } });

let isDrawing = false;

function draw(next) {
  state = next;
  const focused = document.activeElement?.dataset.key;
  const part = document.activeElement?.closest("section")?.dataset.key;
  byId("title").textContent = `The card for ${state.target}`;
  byId("scores").replaceChildren(
    ...state.scores.map(([title, before, after]) => make("span", {}, `${title} ${before} → `, make("strong", {}, after))),
    make("span", {}, `${count.format(state.n_changed)} answers changed`),
    make("small", {}, `on the ${count.format(state.n_rows)} rows that it is fitted to`),
  );
  byId("undo").disabled = !state.can_undo;
  byId("redo").disabled = !state.can_redo;
  byId("start").textContent = `Start at ${state.start.join(", ")}, and add one row from each block.`;
  byId("spare").replaceChildren(...state.spare.map((name) => make("option", { value: name }, name)));
  byId("add").hidden = !state.spare.length;
  // Removing a field that holds typed text would send that text again.
  isDrawing = true;
  byId("parts").replaceChildren(...state.parts.map(drawPart));
  isDrawing = false;
  byId("edits").replaceChildren(...state.edits.map((text) => make("li", {}, text)));
  byId("history").hidden = !state.edits.length;
  const keyed = [...document.querySelectorAll("[data-key]")];
  const find = (key) => key && keyed.find((node) => node.dataset.key === key);
  (find(focused) || find(part))?.focus({ preventScroll: true });
}

/** A control that is named for screen readers, and keeps the focus when the page is drawn again. */
function control(tag, part, name, attributes, ...children) {
  const label = `${part.title}: ${name}`;
  return make(tag, { "aria-label": label, "data-key": label, ...attributes }, ...children);
}

const onText = (act) => (event) => isDrawing || act(event.target.value);

function drawPart(part) {
  const drop = control("button", part, "drop", { onclick: () => change("drop", part) }, "Drop");
  const explain = onText((text) => change("explain", part, { text }));
  return make(
    "section",
    { "data-key": part.title, tabindex: -1 },
    make("div", { class: "bar" }, make("h2", {}, part.title), make("div", { class: "buttons" }, drawDirection(part), drop)),
    part.kind === "amounts" ? [drawStrip(part), drawCuts(part)] : null,
    drawRows(part),
    control("input", part, "reason", { class: "reason", placeholder: "Reason for the edits", value: part.reason, onchange: explain }),
  );
}

function drawDirection(part) {
  if (part.direction === undefined) return null;
  const choices = { "": "Any shape", up: "Only rises", down: "Only falls" };
  const options = Object.entries(choices).map(([value, text]) => make("option", { value }, text));
  const select = control("select", part, "direction", { onchange: onText((text) => change("direct", part, { text })) }, options);
  select.value = part.direction;
  return select;
}

function meanText(mean) {
  if (mean === null) return "";
  return state.is_numeric ? amount.format(mean) : `${(100 * mean).toFixed(mean < 0.1 || mean > 0.9 ? 1 : 0)}%`;
}

function drawRows(part) {
  const headings = ["", "cases", state.outcome, ...state.point_names.map((name) => name.replace(/^points_/, "")), ""];
  const rows = part.rows.map((row, place) => {
    const points = row.points.map((value, other) => {
      const onchange = onText((text) => change("pin", part, { place, other, text }));
      return make("td", {}, control("input", part, `${state.point_names[other]} of ${row.band}`, { value, onchange }));
    });
    const onclick = () => change("pin", part, { place, text: row.pinned ? "" : String(row.points[0]) });
    const pin = control("button", part, `pin ${row.band}`, { "aria-pressed": row.pinned, onclick }, "Pin");
    return make(
      "tr",
      {},
      make("th", { scope: "row" }, row.levels?.length > 1 ? drawLevels(part, row, place) : row.band),
      make("td", {}, count.format(row.cases)),
      make("td", {}, meanText(row.mean)),
      points,
      make("td", {}, pin, " ", part.kind === "levels" && !row.is_blank ? drawMerge(part, row, place) : null),
    );
  });
  const head = make("tr", {}, headings.map((text) => make("th", { scope: "col" }, text)));
  return make("table", {}, make("thead", {}, head), make("tbody", {}, rows));
}

function drawLevels(part, row, place) {
  return row.levels.map(([other, name]) => {
    const onclick = () => change("part", part, { place, other });
    return control("button", part, `split off ${name}`, { class: "level", title: "Give it a row of its own", onclick }, name);
  });
}

function drawMerge(part, row, place) {
  const options = part.rows.map((other, value) => (value === place || other.is_blank ? null : make("option", { value }, other.band)));
  const onchange = onText((other) => change("merge", part, { place, other: Number(other) }));
  return control("select", part, `merge ${row.band} with`, { onchange }, make("option", { value: "" }, "Merge…"), options);
}

function drawCuts(part) {
  const marks = part.marks.map((mark, place) => {
    const onchange = onText((text) => change("move", part, { place, text }));
    const onclick = () => change("uncut", part, { place });
    return make(
      "div",
      { class: "mark" },
      control("input", part, `cut ${place + 1}`, { value: mark.text, onchange }),
      control("button", part, `remove cut ${place + 1}`, { title: "Merge the rows on both sides", onclick }, "×"),
    );
  });
  const onchange = onText((text) => change("cut", part, { text }));
  return make("div", { class: "cuts" }, marks, control("input", part, "new cut", { placeholder: "Split at…", onchange }));
}

/** The cases as bars, their outcomes as dots, and a handle for each cut. */
function drawStrip(part) {
  const step = WIDTH / part.bars.length;
  const most = Math.max(...part.bars.map(([cases]) => cases));
  const means = part.bars.map(([, mean]) => mean).filter((mean) => mean !== null);
  const lowest = Math.min(...means);
  const range = Math.max(...means) - lowest || 1;
  const bars = part.bars.flatMap(([cases, mean], at) => {
    const height = (cases / most) * 28;
    const bar = make("rect", { class: "cases", x: at * step + 0.5, width: step - 1, y: HEIGHT - height, height });
    if (mean === null) return [bar];
    return [bar, make("circle", { class: "mean", r: 0.8 + 2.2 * Math.sqrt(cases / most), cx: (at + 0.5) * step, cy: 52 - ((mean - lowest) / range) * 30 })];
  });
  const handles = part.marks.map((mark, place) => drawHandle(part, mark, place, step));
  return make("svg", { viewBox: `-10 0 ${WIDTH + 20} ${HEIGHT}` }, bars, handles);
}

function drawHandle(part, mark, place, step) {
  const first = Math.floor(part.marks[place - 1]?.at ?? 0) + 1;
  const last = Math.ceil(part.marks[place + 1]?.at ?? part.bars.length + 1) - 1;
  const label = make("text", { y: 9 }, mark.text);
  const moveTo = (stop) => stop >= first && stop <= last && stop !== mark.at && change("move", part, { place, text: part.stops[stop] });
  let held = null;
  const handle = control(
    "g",
    part,
    `handle ${place + 1}`,
    {
      class: "handle",
      transform: `translate(${mark.at * step})`,
      tabindex: 0,
      role: "slider",
      "aria-valuenow": mark.at,
      "aria-valuemin": 0,
      "aria-valuemax": part.bars.length,
      "aria-valuetext": mark.text,
      onkeydown(event) {
        if (event.key === "ArrowLeft") moveTo(Math.ceil(mark.at) - 1);
        if (event.key === "ArrowRight") moveTo(Math.floor(mark.at) + 1);
        if (event.key === "Delete") change("uncut", part, { place });
      },
      onpointerdown: (event) => handle.setPointerCapture(event.pointerId),
      onpointermove(event) {
        if (!handle.hasPointerCapture(event.pointerId) || first > last) return;
        const point = new DOMPoint(event.clientX, event.clientY).matrixTransform(handle.ownerSVGElement.getScreenCTM().inverse());
        held = Math.min(Math.max(Math.round(point.x / step), first), last);
        handle.setAttribute("transform", `translate(${held * step})`);
        label.textContent = part.stops[held];
      },
      onpointerup: () => held === null || moveTo(held),
    },
    make("rect", { x: -10, width: 20, y: 10, height: HEIGHT - 10 }),
    make("line", { y1: 16, y2: HEIGHT }),
    make("circle", { r: 4, cy: 16 }),
    label,
  );
  return handle;
}

function openSaving() {
  byId("name").value ||= state.name;
  byId("saving").showModal();
}

byId("undo").onclick = () => ask("undo");
byId("redo").onclick = () => ask("redo");
byId("test").onclick = () => ask("test");
byId("open-save").onclick = openSaving;
byId("add").onsubmit = (event) => {
  event.preventDefault();
  change("add", { title: byId("spare").value });
};
byId("save").onsubmit = async (event) => {
  if (!event.submitter.value) return;
  const fields = { name: byId("name").value, reason: byId("reason").value };
  const { question } = await ask("save", fields);
  if (question && confirm(question)) await ask("save", { ...fields, replace: true });
};
addEventListener("keydown", (event) => {
  if (!(event.ctrlKey || event.metaKey) || !state) return;
  const key = event.key.toLowerCase();
  const isTyping = event.target.matches("input") && event.target.value !== event.target.defaultValue;
  if (key === "s") openSaving();
  else if ((key === "z" || key === "y") && !isTyping) ask(key === "y" || event.shiftKey ? "redo" : "undo");
  else return;
  event.preventDefault();
});
addEventListener("focus", () => ask("state"));
addEventListener("hashchange", () => ask("state"));
ask("state");
