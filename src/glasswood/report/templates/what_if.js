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

function update() {
  const controls = [...form.querySelectorAll("input, select")];
  const answer = predict(Object.fromEntries(facts.columns.map((name, index) => [name, controls[index].value])));
  const chances = Object.entries(facts.chances).map(([key, name]) => `${name} ${percent(answer[key])}`);
  shown.replaceChildren();
  add(shown, "strong", chances.length ? String(answer.prediction) : amount(answer.prediction), "chip");
  if (answer.policy_rule) {
    add(shown, "p", `Policy rule ${answer.policy_rule} decides:`, "aside");
    add(shown, "div", facts.rules[answer.policy_rule - 1], "step");
    return;
  }
  add(shown, "p", chances.join(" · "), "chances");
  if (facts.cases[answer.place]) add(shown, "p", `The same path as ${facts.cases[answer.place]}:`, "aside");
  for (const condition of facts.paths[answer.place]) add(shown, "div", condition, "step");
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
