for (const graph of document.querySelectorAll(".graph")) {
  const all = (selector) => [...graph.querySelectorAll(selector)];
  const circles = all("circle");

  graph.querySelector("select")?.addEventListener("change", ({ target }) => {
    for (const circle of circles) circle.setAttribute("fill", circle.dataset.fills.split(" ")[target.selectedIndex]);
    all(".legend").forEach((legend, at) => (legend.hidden = at !== target.selectedIndex));
  });

  // Anything but a node clears the choice.
  const pick = ({ target }) => {
    const picked = circles.indexOf(target);
    circles.forEach((circle, at) => circle.classList.toggle("picked", at === picked));
    all(".details > div").forEach((details, at) => (details.hidden = at !== picked));
    graph.querySelector(".hint").hidden = picked >= 0;
    for (const line of all("line")) {
      line.classList.toggle("faint", picked >= 0 && !line.dataset.ends.split(" ").includes(String(picked)));
    }
  };
  const drawing = graph.querySelector("svg");
  drawing.addEventListener("click", pick);
  drawing.addEventListener("keydown", (event) => {
    if (event.key !== "Enter" && event.key !== " ") return;
    event.preventDefault();
    pick(event);
  });
}
