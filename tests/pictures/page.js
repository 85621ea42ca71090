// Runs in the browser. It shows a note with Dataview's own index, engine and views, and measures it.
import { FullIndex } from "data-index/index";
import { executeList, executeTable } from "query/engine";
import { parseQuery } from "query/parse";
import { DEFAULT_SETTINGS as settings } from "settings";
import { createListView } from "ui/views/list-view";
import { createTableView } from "ui/views/table-view";
import { addNote, app, propertiesHtml, renderInto, resolve } from "obsidian";

const main = document.querySelector("main");
const index = FullIndex.create(app, "pictures", () => {});
const all = (selector, within = main) => [...within.querySelectorAll(selector)];
const nextFrame = () => new Promise((done) => requestAnimationFrame(() => setTimeout(done)));

window.openVault = async (notes) => {
  index.initialized = true; // so that it does not look for its own cache
  const files = Object.entries(notes).map(([path, text]) => addNote(path, text));
  for (const file of files) await index.reload(file);
};

window.showScreen = (number) => main.scrollTo(0, number * main.clientHeight);

window.openNote = async (path) => {
  const file = resolve(path, "");
  const title = path.replace(/^.*\/|\.md$/g, "");
  document.querySelector("header").textContent = title;
  main.innerHTML = `<div class="inline-title">${title}</div>${propertiesHtml(file)}<article></article>`;
  main.scrollTo(0, 0);
  renderInto(main.lastChild, file.body, path);
  const errors = [];
  let queryMilliseconds = 0;
  for (const code of all("code.language-dataview")) queryMilliseconds += await drawQuery(code, path, errors);
  for (const code of all("code.language-mermaid")) await drawGraph(code);
  // Dataview fills in a view over several frames.
  for (let before = "", frames = 0; frames < 10; before = main.innerHTML, await nextFrame())
    frames = before === main.innerHTML && !before.includes("Loading...") ? frames + 1 : 0;
  errors.push(...all(".dataview-error").map((each) => each.textContent));
  return { errors, queryMilliseconds, ...measure(path) };
};

// Returns the time that the query takes. Dataview hides a row that fails, so those are collected.
async function drawQuery(code, path, errors) {
  const query = parseQuery(code.textContent).orElseThrow();
  const [execute, createView] = query.header.type === "list" ? [executeList, createListView] : [executeTable, createTableView];
  const began = performance.now();
  const result = await execute(query, index, path, settings);
  const milliseconds = performance.now() - began;
  errors.push(...(result.value?.core.diagnostics ?? []).flatMap((step) => step.errors.map((each) => each.message)));
  const container = Object.assign(document.createElement("div"), { className: "block-language-dataview" });
  code.parentElement.replaceWith(container);
  createView({ app, index, settings, container }, query, path).onload();
  return milliseconds;
}

async function drawGraph(code) {
  mermaid.initialize({ startOnLoad: false, flowchart: { useMaxWidth: false } });
  const { svg } = await mermaid.render("graph", code.textContent);
  code.parentElement.outerHTML = `<div class="mermaid">${svg}</div>`;
}

function measure(path) {
  const screensTo = (element) => element && (element.getBoundingClientRect().bottom - main.offsetTop) / main.clientHeight;
  const target = (item) => resolve(item.querySelector("a")?.dataset.href.split("#")[0] ?? "?", path)?.path;
  // A section is a heading followed by a list, or one of Dataview's groups.
  const lists = Object.fromEntries([
    ...all("h2").map((heading) => [heading.textContent, heading.nextElementSibling]),
    ...all("li:has(> ul)").map((group) => [group.querySelector("strong")?.textContent, group.lastElementChild]),
  ]);
  const overflows = (each) => each.scrollWidth > each.clientWidth + 1 && getComputedStyle(each).overflowX !== "visible";
  const graph = main.querySelector(".mermaid svg");
  return {
    screens: Math.ceil(screensTo(main.lastChild)),
    sideways: [main, ...all("*")].filter((each) => each instanceof HTMLElement && overflows(each)).map((each) => each.textContent.slice(0, 60)),
    rows: Object.fromEntries(Object.entries(lists).map(([title, list]) => [title, list ? all("li:not(.task-list-item)", list).map(target) : []])),
    needsYouEnds: screensTo(lists["Needs you"]),
    rejectEnds: screensTo(all(".task-list-item").find((each) => each.textContent.trim().startsWith("Reject"))),
    graphLinks: all(".mermaid .node.internal-link").map((node) => resolve(node.textContent, path)?.path),
    graphScale: graph && graph.getBoundingClientRect().width / graph.viewBox.baseVal.width,
  };
}
