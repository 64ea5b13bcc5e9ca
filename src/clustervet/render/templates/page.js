// What the reader has chosen: the view, the open folds and the search. Every listener is on the
// document, so after the report's body is replaced, `clustervet.setUp()` is all that it needs.
clustervet.setUp = (() => {
  const LANDMARKS = "details, figure, h3, .table, .cards, .rows";
  let state = {};
  let closedForPrint = [];

  const all = (selector, root = document) => [...root.querySelectorAll(selector)];
  const isShown = (element) => !element.closest("[hidden]");
  const titleOf = (details) => details.querySelector("summary > *")?.textContent;
  const folds = () => all("main.clustervet details");

  function remember(change) {
    Object.assign(state, change);
    try {
      history.replaceState({ ...history.state, report: state }, "");
    } catch {
      // A sandboxed preview has no history to keep it in.
    }
  }

  function listRows(change = {}) {
    remember({ pages: 1, ...change });
    for (const block of all(".rows").filter(isShown)) clustervet.rows.list(block, state);
  }

  function showView(button) {
    const block = button.closest(".switch");
    const views = all(".view", block);
    all(".choices button", block).forEach((other, place) => {
      other.ariaPressed = other === button;
      views[place].hidden = other !== button;
    });
  }

  function openFolds() {
    for (const details of folds()) details.open = state.open.includes(titleOf(details));
  }

  // Each landmark of the visible view, by a key that its like in another view shares.
  function landmarks(block) {
    const found = new Map();
    for (const element of all(LANDMARKS, block.querySelector(".view:not([hidden])"))) {
      if (!element.checkVisibility()) continue;
      let key = element.matches("details") ? titleOf(element) : element.dataset.picture;
      key ??= element.matches("h3") ? element.textContent : element.classList[0];
      while (found.has(key)) key += "+";
      found.set(key, element);
    }
    return found;
  }

  function switchView(button) {
    const block = button.closest(".switch");
    const top = (element) => element.getBoundingClientRect().top;
    const line = button.parentElement.getBoundingClientRect().bottom;
    const stuck = top(block) < 0;
    const before = [...landmarks(block)].map(([key, element]) => [key, top(element)]);
    showView(button);
    clustervet.dots.hide();
    listRows({ view: button.value });
    const after = landmarks(block);
    const [anchor] = before
      .filter(([key]) => after.has(key))
      .sort((a, b) => Math.abs(a[1] - line) - Math.abs(b[1] - line));
    if (stuck && anchor) scrollBy(0, top(after.get(anchor[0])) - anchor[1]);
  }

  function sortBy(button) {
    const [block, place] = [button.closest(".rows"), Number(button.value)];
    listRows({ sort: [place, button.parentElement.ariaSort === "ascending" ? -1 : 1] });
    block.querySelector(`th button[value="${place}"]`).focus();
  }

  // A fold is open in every view or in none.
  function toggle(summary, event) {
    event.preventDefault();
    const title = titleOf(summary.parentElement);
    const others = state.open.filter((other) => other !== title);
    remember({ open: summary.parentElement.open ? others : [...others, title] });
    openFolds();
  }

  function unfold() {
    remember({ open: [...new Set(folds().map(titleOf))] });
    openFolds();
  }

  const CLICKS = {
    ".choices button": switchView,
    ".found th button": sortBy,
    ".longer": () => listRows({ pages: state.pages + 1 }),
    ".unfold": unfold,
    summary: toggle,
  };
  document.addEventListener("click", (event) => {
    for (const [selector, act] of Object.entries(CLICKS)) {
      const target = event.target.closest?.(`main.clustervet ${selector}`);
      if (target) return act(target, event);
    }
  });
  document.addEventListener("input", ({ target }) => {
    if (target.matches(".rows input")) listRows({ query: target.value });
    if (target.matches(".rows select")) listRows({ cluster: target.value });
  });
  addEventListener("beforeprint", () => {
    closedForPrint = folds().filter((details) => !details.open);
    for (const details of closedForPrint) details.open = true;
  });
  addEventListener("afterprint", () => {
    for (const details of closedForPrint) details.open = false;
  });
  document.documentElement.classList.add("scripted");

  // Given `history.state.report`, it restores what the reader had chosen.
  return (earlier) => {
    state = { open: [], ...earlier };
    const button = all(".choices button").find((each) => each.value === state.view);
    if (button) showView(button);
    clustervet.dots.hide();
    openFolds();
    listRows({ pages: state.pages ?? 1 });
  };
})();

if (document.querySelector("main.clustervet")) clustervet.setUp(history.state?.report);
