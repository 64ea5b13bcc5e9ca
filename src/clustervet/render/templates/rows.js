// The rows that the page holds, and the list in which to find them.
// Users' text reaches the page through textContent only.
"use strict";

const clustervet = {};

clustervet.rows = (() => {
  const AT_A_TIME = 100;
  const WORD = /(?<![\p{L}\p{N}])-?\d+(?:\.\d+)?(?![\p{L}\p{N}])|[\p{L}\p{N}]+/gu;
  const parsed = new WeakMap();
  const byText = new Intl.Collator(undefined, { numeric: true }).compare;

  const fold = (text) =>
    text.normalize("NFD").replace(/\p{M}/gu, "").replaceAll("−", "-").toLowerCase().trim();
  const wordsOf = (text) => text.match(WORD) ?? [];
  const count = (n) => n.toLocaleString("en");

  function element(tag, properties, ...children) {
    const made = Object.assign(document.createElement(tag), properties);
    made.append(...children);
    return made;
  }

  function svg(tag, attributes, ...children) {
    const made = document.createElementNS("http://www.w3.org/2000/svg", tag);
    for (const [name, value] of Object.entries(attributes)) made.setAttribute(name, value);
    made.append(...children);
    return made;
  }

  function dataOf(script) {
    if (!parsed.has(script)) parsed.set(script, JSON.parse(script.textContent));
    return parsed.get(script);
  }

  // The table's own columns start with the row's number and its name, which may be empty.
  function columnsOf(block) {
    const [number, name, ...cells] = dataOf(document.getElementById("rows"));
    const fit = dataOf(block.querySelector("script"));
    for (const column of fit) column.cells ??= column.codes.map((code) => column.names[code]);
    const keys = name.cells.length ? [number, name] : [number];
    return { keys, fit, cells, all: [...keys, ...fit, ...cells] };
  }

  // The strictest reading of the query that finds anything. "male" is never part of "female".
  function matching(rows, { keys, fit, cells }, query) {
    const wanted = fold(query);
    if (!wanted) return rows;
    const texts = [...keys.slice(1), fit[0], ...cells];
    for (const column of [keys[0], ...texts]) column.folded ??= column.cells.map(fold);
    const equal = (columns, text) =>
      rows.filter((row) => columns.some((column) => column.folded[row] === text));
    const [, prefix, digits] = wanted.match(/^(row\s*|#)?(\d+|\d{1,3}(?:,\d{3})+)$/) ?? [];
    const numbered = digits ? equal([keys[0]], String(Number(digits.replaceAll(",", "")))) : [];
    const named = prefix && numbered.length ? [] : equal(keys.slice(1), wanted.replace(/^id (?=\d+$)/, ""));
    if (digits || named.length) return [...new Set([...numbered, ...named])];
    const whole = equal(texts, wanted);
    if (whole.length) return whole;
    // In "case 3", the 3 is no cluster's number and no amount.
    const worded = texts.filter((column) => column.style !== "number" && column !== fit[0]);
    const own = rows.map((row) => worded.flatMap((column) => wordsOf(column.folded[row])));
    const tests = wordsOf(wanted).map((word) =>
      /\d$/.test(word) || own.some((words) => words.includes(word))
        ? (other) => other === word
        : (other) => other.startsWith(word),
    );
    return tests.length ? rows.filter((_, i) => tests.every((test) => own[i].some(test))) : [];
  }

  // Empty cells go last in both directions.
  function ordered(rows, { cells, style }, sign) {
    const number = (text) => Number(text.replace("−", "-").replaceAll(",", ""));
    const compare = style === "number" ? (a, b) => number(a) - number(b) : byText;
    return rows.toSorted((a, b) => !cells[a] - !cells[b] || sign * compare(cells[a], cells[b]));
  }

  function cell(column, row) {
    const text = column.cells[row];
    const made = element("td", { className: column.style + (text.length > 40 ? " long" : "") });
    if (column.colors && text) {
      const color = column.colors[column.codes[row]];
      const dot = svg("circle", { class: "hue", cx: 6, cy: 6, r: 4.6, color, fill: "currentColor" });
      made.append(svg("svg", { class: "swatch", width: 12, height: 12, "aria-hidden": true }, dot));
    }
    made.append(text);
    return made;
  }

  function heading(column, place, sorted, sign) {
    const button = element("button", { type: "button", value: place }, column.heading);
    const made = element("th", { className: column.style, scope: "col" }, button);
    if (place === sorted) made.ariaSort = sign > 0 ? "ascending" : "descending";
    return made;
  }

  // By default the rows that fit least come first.
  function list(block, { query = "", cluster = "", sort, pages = 1 }) {
    const columns = columnsOf(block);
    const [clusters, scores] = columns.fit;
    const [sorted, sign] = sort ?? [scores ? columns.all.indexOf(scores) : 0, 1];
    const held = [...clusters.cells.keys()];
    const chosen = clusters.names.includes(cluster) ? cluster : "";
    const rows = matching(ordered(held, columns.all[sorted] ?? clusters, sign), columns, query);
    const found = rows.filter((row) => !chosen || clusters.cells[row] === chosen);

    const [input, select] = block.querySelectorAll("input, select");
    if (input.value !== query) input.value = query;
    if (!select.length) {
      const title = (name) => (/^\d+$/.test(name) ? `${clusters.heading} ${name}` : name);
      select.append(new Option(`all ${clusters.heading}s`, ""));
      select.append(...clusters.names.map((name) => new Option(title(name), name)));
    }
    select.value = chosen;
    const elsewhere = rows.length && !found.length ? `; ${count(rows.length)} elsewhere` : "";
    block.querySelector("output").textContent =
      `${count(found.length)} of ${count(held.length)} rows${elsewhere}`;
    const headings = columns.all.map((column, place) => heading(column, place, sorted, sign));
    const lines = found
      .slice(0, pages * AT_A_TIME)
      .map((row) => element("tr", {}, ...columns.all.map((column) => cell(column, row))));
    const head = element("thead", {}, element("tr", {}, ...headings));
    const table = element("table", {}, head, element("tbody", {}, ...lines));
    block.querySelector(".found").replaceChildren(table);
    block.querySelector(".longer").hidden = lines.length === found.length;
  }

  return { columnsOf, dataOf, element, list, svg };
})();
