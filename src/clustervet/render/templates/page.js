// Users' text reaches the page through textContent only.
"use strict";

const [rowNames, ...rowCells] = JSON.parse(document.getElementById("rows").textContent);
const tip = document.getElementById("tip");
const ring = Object.assign(document.createElement("div"), { className: "ring" });

function element(tag, text) {
  return Object.assign(document.createElement(tag), { textContent: text });
}

function wireSwitch(block) {
  const buttons = block.querySelectorAll(".choices button");
  const views = block.querySelectorAll(".view");
  buttons.forEach((button, chosen) => {
    button.addEventListener("click", () => {
      buttons.forEach((other, i) => other.setAttribute("aria-pressed", i === chosen));
      views.forEach((view, i) => (view.hidden = i !== chosen));
      hideTip();
    });
  });
}

function hideTip() {
  tip.hidden = true;
  ring.remove();
}

function nearestPoint(points, box, event) {
  let nearest = -1;
  let reach = event.pointerType === "touch" ? 28 : 16;
  points.x.forEach((x, i) => {
    const distance = Math.hypot(
      box.left + (x * box.width) / 1000 - event.clientX,
      box.top + (points.y[i] * box.height) / 1000 - event.clientY,
    );
    if (distance < reach) [nearest, reach] = [i, distance];
  });
  return nearest;
}

function showTip(row, points, event) {
  const list = document.createElement("dl");
  const facts = [
    ["cluster", points.names[points.cluster[row]]],
    ["silhouette", points.silhouette[row]],
    ...rowCells.map(([name, cells]) => [name, cells[row]]),
  ];
  for (const [name, value] of facts) {
    if (value) list.append(element("dt", name), element("dd", value));
  }
  tip.replaceChildren(element("b", `Row ${rowNames[1][row]}`), list);
  tip.hidden = false;
  const { clientWidth, clientHeight } = document.documentElement;
  const beside = (at, size, room) =>
    Math.max(8, at + 18 + size < room ? at + 18 : Math.min(at - 18, room - 8) - size);
  tip.style.left = `${beside(event.clientX, tip.offsetWidth, clientWidth)}px`;
  tip.style.top = `${beside(event.clientY, tip.offsetHeight, clientHeight)}px`;
}

function wirePoints(data) {
  const points = JSON.parse(data.textContent);
  const canvas = data.parentElement.querySelector(".canvas");
  const follow = (event) => {
    const row = nearestPoint(points, canvas.getBoundingClientRect(), event);
    if (row < 0) return hideTip();
    ring.style.left = `${points.x[row] / 10}%`;
    ring.style.top = `${points.y[row] / 10}%`;
    canvas.append(ring);
    showTip(row, points, event);
  };
  canvas.addEventListener("pointermove", follow);
  canvas.addEventListener("pointerdown", follow);
  // A finger leaves as soon as it has tapped.
  canvas.addEventListener("pointerleave", (event) => event.pointerType !== "touch" && hideTip());
}

function wireSearch(block) {
  const lines = [...block.querySelector("tbody").rows];
  const input = block.querySelector("input");
  const fold = (text) =>
    text.normalize("NFD").replace(/\p{M}/gu, "").replaceAll("−", "-").toLowerCase();
  const filter = () => {
    const words = fold(input.value).split(/\s+/);
    for (const line of lines) {
      const text = fold([...line.cells].map((cell) => cell.textContent).join(" "));
      line.hidden = !words.every((word) => text.includes(word));
    }
    const found = lines.filter((line) => !line.hidden).length;
    block.querySelector("output").textContent = `${found} of ${lines.length}`;
  };
  input.addEventListener("input", filter);
  filter();
}

function wireSorting(block) {
  const body = block.querySelector("tbody");
  const headings = block.querySelectorAll("th");
  const byText = new Intl.Collator(undefined, { numeric: true }).compare;
  const number = (text) => Number(text.replace("−", "-"));
  headings.forEach((heading, column) => {
    const compare = heading.matches(".number") ? (a, b) => number(a) - number(b) : byText;
    heading.addEventListener("click", () => {
      const lines = [...body.rows];
      const cell = (line) => line.cells[column].textContent;
      // Empty cells go last in both directions.
      const order = (sign) => (a, b) => !cell(a) - !cell(b) || sign * compare(cell(a), cell(b));
      const sorted = lines.toSorted(order(1)).every((line, i) => line === lines[i]);
      const sign = sorted && heading.getAttribute("aria-sort") !== "descending" ? -1 : 1;
      headings.forEach((other) => other.removeAttribute("aria-sort"));
      heading.setAttribute("aria-sort", sign > 0 ? "ascending" : "descending");
      body.append(...lines.sort(order(sign)));
    });
  });
}

document.querySelectorAll(".switch").forEach(wireSwitch);
document.querySelectorAll(".points").forEach(wirePoints);
document.querySelectorAll(".searchable").forEach(wireSearch);
document.querySelectorAll(".searchable").forEach(wireSorting);
document.addEventListener("pointerdown", hideTip, { capture: true });
addEventListener("scroll", hideTip);
addEventListener("beforeprint", () => {
  document.querySelectorAll("details").forEach((details) => (details.open = true));
});
document.documentElement.classList.add("scripted");
