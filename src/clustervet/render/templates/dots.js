// The row behind a dot, by mouse, finger or keyboard. A dot's x is in percent, and its y in pixels.
clustervet.dots = (() => {
  const { columnsOf, dataOf, element, svg } = clustervet.rows;
  const STEPS = { ArrowRight: ["x", 1], ArrowLeft: ["x", -1], ArrowDown: ["y", 1], ArrowUp: ["y", -1] };
  const ring = svg("circle", { class: "ring", r: 7 });
  let current = null;

  const dotsOf = (frame) => dataOf(frame.closest("figure").querySelector("script"));

  function onScreen(frame) {
    const box = frame.querySelector(".plot").getBoundingClientRect();
    const { x, y } = dotsOf(frame);
    return (row) => [box.left + (x[row] * box.width) / 100, box.top + y[row]];
  }

  function hide() {
    document.getElementById("tip")?.setAttribute("hidden", "");
    ring.remove();
    current = null;
  }

  function show(frame, row) {
    const tip = document.getElementById("tip");
    const { all } = columnsOf(frame.closest(".view, main").querySelector(".rows"));
    const facts = all
      .slice(1)
      .filter((column) => column.cells[row])
      .flatMap((column) => [element("dt", {}, column.heading), element("dd", {}, column.cells[row])]);
    tip.hidden = false;
    tip.replaceChildren(element("b", {}, `Row ${all[0].cells[row]}`), element("dl", {}, ...facts));
    ring.setAttribute("cx", `${dotsOf(frame).x[row]}%`);
    ring.setAttribute("cy", dotsOf(frame).y[row]);
    frame.querySelector(".plot").append(ring);
    current = { frame, row };
    follow();
  }

  function follow() {
    if (!current?.frame.isConnected) return;
    const tip = document.getElementById("tip");
    const [x, y] = onScreen(current.frame)(current.row);
    const { clientWidth, clientHeight } = document.documentElement;
    const beside = (at, size, room) =>
      Math.max(8, at + 18 + size < room ? at + 18 : Math.min(at - 18, room - 8) - size);
    tip.hidden = y < 0 || y > clientHeight;
    tip.style.left = `${beside(x, tip.offsetWidth, clientWidth)}px`;
    tip.style.top = `${beside(y, tip.offsetHeight, clientHeight)}px`;
  }

  function point(event) {
    const frame = event.target.closest?.(".dots");
    if (!frame) {
      // A dot chosen by keyboard stays while the mouse merely moves.
      const kept = event.type === "pointermove" && current?.frame.matches(":focus-visible");
      return current && !kept && hide();
    }
    const place = onScreen(frame);
    let [nearest, reach] = [-1, event.pointerType === "touch" ? 28 : 16];
    for (const row of dotsOf(frame).x.keys()) {
      const [x, y] = place(row);
      const distance = Math.hypot(x - event.clientX, y - event.clientY);
      if (distance < reach) [nearest, reach] = [row, distance];
    }
    return nearest < 0 ? hide() : show(frame, nearest);
  }

  // The arrows go through the dots in order of place, so that every one is reached.
  function step(event) {
    if (event.key === "Escape") return hide();
    const frame = event.target;
    if (!frame.matches?.(".dots") || !(event.key in STEPS) || event.altKey || event.metaKey) return;
    event.preventDefault();
    const [side, sign] = STEPS[event.key];
    const places = dotsOf(frame)[side];
    const order = [...places.keys()].sort((a, b) => sign * (places[a] - places[b] || a - b));
    const next = current?.frame === frame ? order.indexOf(current.row) + (event.shiftKey ? 20 : 1) : 0;
    show(frame, order[Math.min(next, order.length - 1)]);
    ring.scrollIntoView({ block: "nearest", inline: "nearest" });
  }

  document.addEventListener("pointermove", point);
  document.addEventListener("pointerdown", point);
  document.addEventListener("keydown", step);
  document.addEventListener("focusout", (event) => event.target === current?.frame && hide());
  document.addEventListener("scroll", follow, { capture: true });
  return { hide };
})();
