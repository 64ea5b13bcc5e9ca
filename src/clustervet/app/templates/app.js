// The tab owns the state, in its history. The server turns a state and a change into the next view.

const $ = (selector, within = document) => within.querySelector(selector);
const all = (selector) => [...document.querySelectorAll(selector)];
const token = new URLSearchParams(location.search).get("token");
const welcome = $("#welcome");
let shown = null; // The state on the screen.
let refused = null; // The state that the message is about.
let running = new AbortController();
let waiting = []; // The changes that the running analysis is for.
let describing = new AbortController(); // The report below the verdict.
let writing = new AbortController(); // Downloads, which only Stop ends.
const searching = {};

class Problem extends Error {}

async function post(path, body, signal, query = {}) {
  const address = `${path}?${new URLSearchParams({ token, ...query })}`;
  body = body instanceof Blob ? body : JSON.stringify(body);
  const response = await fetch(address, { method: "POST", body, signal });
  if (!response.ok) throw new Problem(await response.text());
  return response;
}

// The server's markup, in which users' text is escaped.
const parsed = (innerHTML) => Object.assign(document.createElement("template"), { innerHTML }).content;

function progress({ doing, share }) {
  $("#progress span").textContent = `${doing}…`;
  if (share === undefined) $("progress").removeAttribute("value");
  else $("progress").value = share;
}

// One thing at a time: starting the next stops the last.
async function busy(doing, task, changes = []) {
  running.abort();
  describing.abort();
  waiting = changes;
  const { signal } = (running = new AbortController());
  progress({ doing });
  $("#progress").hidden = false;
  $("#view").ariaBusy = "true";
  try {
    await task(signal);
  } catch (error) {
    if (!signal.aborted) complain(error);
  } finally {
    if (signal === running.signal) {
      waiting = [];
      $("#progress").hidden = true;
      $("#view").ariaBusy = "false";
      resetControls();
      describe();
    }
  }
}

// The rest of the report follows the verdict. It is asked for again if other work came between.
async function describe() {
  const main = $("main[data-partial]");
  if (!main) return;
  const { signal } = (describing = new AbortController());
  let parts = [];
  try {
    // The verdict is painted first.
    await new Promise((resolve) => setTimeout(resolve, 30));
    const html = await (await post("report", { state: shown }, signal)).text();
    parts = parsed(html).querySelectorAll("main > :not(.verdict)");
  } catch (error) {
    if (signal.aborted) return;
    complain(error);
  }
  const top = scrollY;
  for (const stale of main.querySelectorAll(":scope > section")) stale.remove();
  main.append(...parts);
  main.removeAttribute("data-partial");
  clustervet.setUp(history.state?.report);
  scrollTo(0, top);
}

// A control that was refused, or stopped, goes back to the value of the result shown.
function resetControls() {
  for (const form of all("#view form:not(#names)")) form.reset();
}

function tell(textContent, className = "") {
  $("#problem").replaceChildren(parsed('<p></p><button data-dismiss>Dismiss</button>'));
  Object.assign($("#problem p"), { textContent, className });
}

function complain(error) {
  const stopped = "The app does not answer. Start it again with: clustervet app";
  tell(error instanceof Problem ? error.message : stopped);
}

async function answerOf(response) {
  const reader = response.body.pipeThrough(new TextDecoderStream()).getReader();
  for (let text = ""; ; ) {
    const { value, done } = await reader.read();
    if (done) return JSON.parse(text);
    const lines = (text + value).split("\n");
    text = lines.pop();
    if (lines.length) progress(JSON.parse(lines.at(-1)));
  }
}

// Changes made while an analysis runs add up, so that none is lost.
function change(step) {
  const changes = [...waiting, step];
  return busy("Analysing", (signal) => visit(shown, signal, { changes }), changes);
}

async function visit(state, signal, { changes = [], remember = true } = {}) {
  const answer = await answerOf(await post("view", { state, changes }, signal));
  if (answer.error) throw new Problem(answer.error);
  $("#problem").replaceChildren(parsed(answer.problem ?? ""));
  if (!answer.html) {
    refused = answer.state;
    return $("#problem :is(select, input)")?.focus();
  }
  const sameTable = shown?.table.file === answer.state.table.file;
  const report = sameTable ? history.state?.report : undefined;
  if (remember && JSON.stringify(answer.state) !== JSON.stringify(shown)) {
    history.pushState({ app: answer.state, report, canUndo: true }, "");
  }
  const putBack = sameTable && place();
  const assigning = answer.state.new && answer.state.new.file !== shown?.new?.file;
  shown = answer.state;
  // The old sections, faded, keep the reader's place until the new ones come.
  const stale = sameTable && scrollY ? all("main.clustervet > section") : [];
  clustervet.dots.hide();
  $("#view").replaceChildren(parsed(answer.html));
  if (shown.analysed) {
    for (const section of stale) $("#result main").append(Object.assign(section, { inert: true }));
    offerRemedies();
  }
  named(answer.name);
  $("#result").focus({ preventScroll: true });
  if (putBack) putBack();
  if (!sameTable || assigning) scrollTo(0, 0);
  $("#announcer").textContent = $("#assigned h2, #result h1").textContent;
}

// Notes where the user is. The function returned goes back there in a new view of the same table.
function place() {
  const [focused, top, sideTop] = [document.activeElement.id, scrollY, $("#side").scrollTop];
  const folds = all("#side details, #new-reading").map(({ id, open }) => ({ id, open }));
  const searches = all("[data-finds]").filter(({ value }) => value);
  return async () => {
    for (const { id, open } of folds) $(`#${id}`)?.toggleAttribute("open", open);
    for (const { id, value } of searches) {
      if ($(`#${id}`)) await find(Object.assign($(`#${id}`), { value }));
    }
    $("#side").scrollTop = sideTop;
    if (!$("#assigned")) scrollTo(0, top);
    document.getElementById(focused)?.focus({ preventScroll: true });
  };
}

function offerRemedies() {
  JSON.parse($("#remedies").textContent).forEach((remedy, position) => {
    if (!remedy) return;
    const button = Object.assign(document.createElement("button"), { textContent: remedy.words });
    button.dataset.apply = JSON.stringify({ settings: remedy.settings });
    $(`[data-finding="${position}"]`).append(button);
  });
}

async function find(field) {
  const { finds } = field.dataset;
  searching[finds]?.abort();
  const { signal } = (searching[finds] = new AbortController());
  try {
    const html = await (await post(finds, { state: shown, find: field.value }, signal)).text();
    $(`#${finds}-found`).replaceChildren(parsed(html));
  } catch (error) {
    if (!signal.aborted) complain(error);
  }
}

function named(name) {
  $("#file-name").textContent = name;
  document.title = name ? `${name} · clustervet` : "clustervet";
  $("#undo").hidden = !history.state?.canUndo;
  document.body.classList.toggle("has-result", Boolean(shown?.analysed));
}

function restore() {
  if (history.state?.app) {
    return busy("Analysing", (signal) => visit(history.state.app, signal, { remember: false }));
  }
  running.abort();
  describing.abort();
  shown = null;
  $("#problem").replaceChildren();
  $("#view").replaceChildren(welcome);
  named("");
}

function upload(file, purpose) {
  return busy(`Reading ${file.name}`, async (signal) => {
    if (file.size > Number(document.body.dataset.limit)) {
      throw new Problem(`${file.name} is too large for the app. The clustervet command reads it.`);
    }
    const table = await (await post("files", file, signal, { name: file.name })).json();
    progress({ doing: "Analysing" });
    await visit(purpose === "assign" ? { ...shown, new: table } : { table }, signal);
  });
}

function download(kind) {
  $("#downloads").hidePopover();
  return busy("Writing", async () => {
    const response = await post(`download/${kind}`, { state: shown }, writing.signal);
    const name = response.headers.get("content-disposition").split("''")[1];
    const href = URL.createObjectURL(await response.blob());
    Object.assign(document.createElement("a"), { href, download: decodeURIComponent(name) }).click();
    setTimeout(() => URL.revokeObjectURL(href), 60_000);
    const notes = JSON.parse(response.headers.get("notes"));
    if (notes.length) tell([`Saved ${decodeURIComponent(name)}.`, ...notes].join(" "), "notes");
  });
}

// A list's values are JSON, so that they keep their types. What is typed goes as it is.
const valueOf = (field) => (field.tagName === "SELECT" ? JSON.parse(field.value) : field.value);

function reread(field) {
  const base = field.closest("#problem") ? refused : shown;
  const which = field.closest("[data-table]").dataset.table;
  const table = { ...base[which], reading: { ...base[which].reading, [field.name]: valueOf(field) } };
  // Columns read in another way are other columns.
  const state = which === "new" ? { ...base, new: table } : { table };
  return busy("Reading", (signal) => visit(state, signal));
}

const onClick = {
  pick: (purpose) => Object.assign($("#picker"), { value: "", name: purpose }).click(),
  example: (name) =>
    busy("Analysing", async (signal) => {
      await visit(await (await post(`examples/${name}`, {}, signal)).json(), signal);
    }),
  apply: (json) => change(JSON.parse(json)),
  columnsOnly: () => busy("Reading", (signal) => visit({ ...refused, analysed: false }, signal)),
  dismiss: () => $("#problem").replaceChildren(),
  download,
  copy: async (id, button) => {
    await navigator.clipboard.writeText(document.getElementById(id).textContent);
    $("#announcer").textContent = button.textContent = "Copied";
    setTimeout(() => (button.textContent = "Copy"), 1500);
  },
};

document.addEventListener("click", ({ target }) => {
  const button = target.closest?.("button");
  for (const [action, argument] of Object.entries(button?.dataset ?? {})) {
    onClick[action]?.(argument, button);
  }
});
// A change that is still being analysed is the one to undo.
$("#undo").onclick = () => (waiting.length ? running.abort() : history.back());
$("#stop").onclick = () => {
  running.abort();
  writing.abort();
  writing = new AbortController();
};

document.addEventListener("change", ({ target: field }) => {
  const column = field.closest("[data-column]")?.dataset.column;
  if (field.id === "picker") field.files[0] && upload(field.files[0], field.name);
  else if (field.closest("[data-table]")) reread(field);
  else if (field.name === "role") change({ column, role: field.value });
  else if (column !== undefined) change({ column, mark: field.name, on: field.checked });
  else if (field.closest(".settings")) change({ typed: { [field.name]: valueOf(field) } });
});

// Some systems would change a closed list at each arrow key, and so analyse every choice on the way.
document.addEventListener("keydown", (event) => {
  const list = event.target.closest(":is(#side, #problem, #assigned) select");
  if (!list?.showPicker || !["ArrowUp", "ArrowDown"].includes(event.key)) return;
  event.preventDefault();
  list.showPicker();
});

document.addEventListener("submit", (event) => {
  event.preventDefault();
  if (event.target.id !== "names") return;
  const fields = [...event.target.querySelectorAll("input")];
  change({ settings: { names: fields.map((field) => field.value.trim() || field.placeholder) } });
});

document.addEventListener("input", async ({ target }) => {
  if (!target.dataset.finds) return;
  await find(target);
  if (target.dataset.finds === "rows") $("#rows-found").scrollIntoView({ block: "nearest" });
});

document.addEventListener("dragover", (event) => {
  if (!event.dataTransfer.types.includes("Files")) return;
  event.preventDefault();
  $("#targets").hidden = false;
  for (const zone of $("#targets").children) zone.classList.toggle("over", zone.contains(event.target));
});
document.addEventListener("dragleave", (event) => ($("#targets").hidden ||= !event.relatedTarget));
document.addEventListener("drop", (event) => {
  const { files } = event.dataTransfer;
  $("#targets").hidden = true;
  if (!files.length) return;
  event.preventDefault();
  if (files.length > 1) complain(new Problem("Drop one file at a time."));
  else upload(files[0], event.target.closest?.("[data-drop]")?.dataset.drop ?? "open");
});

addEventListener("popstate", restore);
if (!history.state?.app && document.body.dataset.first) {
  history.replaceState({ app: { table: { file: document.body.dataset.first } } }, "");
}
restore();
