const form = document.getElementById("what-if");
const shown = document.getElementById("what-if-answer");
const amount = (value) => value.toLocaleString("en-US", { maximumSignificantDigits: 4 });
const digits = facts.decimals == null ? { maximumSignificantDigits: 4 } : { maximumFractionDigits: facts.decimals };
const signed = (value) => value.toLocaleString("en-US", { ...digits, signDisplay: "exceptZero" });
const percent = (share) => (share < 0.001 ? "<0.1%" : share > 0.999 ? ">99.9%" : `${(100 * share).toFixed(1)}%`);

function add(parent, tag, text, className = "") {
  return parent.appendChild(Object.assign(document.createElement(tag), { textContent: text, className }));
}

function addLine(cells, words) {
  const line = add(shown, "div", "", "line");
  for (const cell of cells) add(line, "b", typeof cell === "number" ? signed(cell) : cell);
  add(line, "span", words);
}

// The fields are plain text: a browser's number field would turn 48- into a blank, and 12k into 12.
const controls = [...form.querySelectorAll("input, select")];
const marks = controls.map((control) => control.insertAdjacentElement("afterend", document.createElement("small")));

// The answer with a blank for each field that cannot be read, and what each of those should be.
function read() {
  const row = Object.fromEntries(facts.fields.map(({ name }, at) => [name, controls[at].value]));
  const faults = new Map();
  for (;;) {
    try {
      return [predict(row), faults];
    } catch (error) {
      if (!error.expected) throw error;
      faults.set(error.column, error.expected);
      row[error.column] = "";
    }
  }
}

function mark(faults, cells) {
  facts.fields.forEach(({ name, index, seen }, at) => {
    const value = cells.get(index);
    const isUnusual = seen && (value < seen.low || value > seen.high) && !seen.codes.includes(value);
    controls[at].ariaInvalid = faults.has(name);
    marks[at].textContent = isUnusual ? `Training saw only ${seen.words}` : "";
    if (faults.has(name)) marks[at].textContent = `Not ${faults.get(name)}`;
  });
}

function update() {
  shown.replaceChildren();
  const [answer, faults] = read();
  const cells = new Map(answer.cells);
  mark(faults, cells);
  if (faults.size) {
    add(shown, "p", `No answer until you correct or empty ${[...faults.keys()].join(", ")}.`);
    if ([...faults.values()].includes("a number")) {
      add(shown, "p", "Write a number in digits alone, with a point for decimals: 12000.5.", "aside");
    }
    return;
  }
  const chances = Object.entries(facts.chances).map(([key, name]) => `${name} ${percent(answer[key])}`);
  add(shown, "strong", chances.length ? String(answer.prediction) : amount(answer.prediction), "chip");
  if (answer.policy_rule) {
    add(shown, "p", `Policy rule ${answer.policy_rule} decides:`, "aside");
    add(shown, "div", facts.rules[answer.policy_rule - 1], "step");
    return;
  }
  add(shown, "p", chances.join(" · "), "chances");
  if (facts.decision) add(shown, "p", facts.decision, "aside");
  if (facts.cases[answer.place]) add(shown, "p", `The same path as ${facts.cases[answer.place]}:`, "aside");
  for (const { index, known, blank } of facts.paths[answer.place]) {
    add(shown, "div", Number.isNaN(cells.get(index)) ? blank : known, "step");
  }
  if (answer.lines.length) {
    addLine(facts.headings, "");
    for (const [words, points] of answer.lines) addLine(points, words.join(" and "));
    if (facts.bands) add(shown, "p", facts.bands, "aside");
  } else if (!facts.paths[answer.place].length && answer.reason_1) {
    add(shown, "div", `Mostly because of ${answer.reason_1}`, "step");
  }
}

form.addEventListener("input", update);
form.addEventListener("submit", (event) => event.preventDefault());
form.closest("section").hidden = false;
update();
