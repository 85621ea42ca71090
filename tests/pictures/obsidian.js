// An imitation of the parts of Obsidian that Dataview and our notes rely on: the vault, its link
// resolution and metadata, and the reading view. It is written from Obsidian's documentation.
import MarkdownIt from "markdown-it";
import YAML from "yaml";

export class Component {
  addChild(child) { return child; }
  register() {}
  registerEvent() {}
  registerInterval() {}
}
export class MarkdownRenderChild extends Component {
  constructor(container) { super(); this.containerEl = container; }
}
export class TFile {}
export class TFolder { children = []; }
export const Platform = {};
export const MarkdownRenderer = { renderMarkdown: async (text, element, source) => renderInto(element, text, source) };

const files = new Map(); // notes and folders, by path
const byName = new Map();
const folderOf = (path) => path.slice(0, Math.max(0, path.lastIndexOf("/")));
const nameOf = (path) => path.slice(path.lastIndexOf("/") + 1).toLowerCase();

function folderAt(path) {
  if (!files.has(path)) {
    files.set(path, Object.assign(new TFolder(), { path }));
    if (path) folderAt(folderOf(path)).children.push(files.get(path));
  }
  return files.get(path);
}

export function addNote(path, text) {
  const [header = "", block = ""] = text.match(/^---\n([^]*?\n)?---\n/) ?? [];
  const parsed = YAML.parseDocument(block);
  const file = Object.assign(new TFile(), {
    path,
    text,
    body: text.slice(header.length),
    frontmatter: (parsed.errors.length ? null : parsed.toJS()) ?? {},
    stat: { ctime: Date.now(), mtime: Date.now(), size: text.length },
  });
  files.set(path, file);
  folderAt(folderOf(path)).children.push(file);
  byName.set(nameOf(path), [...(byName.get(nameOf(path)) ?? []), file]);
  return file;
}

// The exact path wins, then the linking note's folder, then the shortest path.
export function resolve(link, source) {
  const path = link ? link.replace(/(\.md)?$/, ".md") : source;
  const named = (byName.get(nameOf(path)) ?? []).filter((file) => `/${file.path}`.toLowerCase().endsWith(`/${path.toLowerCase()}`));
  const shortest = [...named].sort((a, b) => a.path.length - b.path.length)[0];
  return files.get(path) ?? named.find((file) => folderOf(file.path) === folderOf(source)) ?? shortest ?? null;
}

const noEvents = { on() {}, offref() {}, trigger() {} };
export const app = {
  workspace: noEvents,
  vault: {
    ...noEvents,
    cachedRead: async (file) => file.text,
    getAbstractFileByPath: (path) => files.get(path === "/" ? "" : path) ?? null,
  },
  metadataCache: {
    ...noEvents,
    resolvedLinks: {},
    getFirstLinkpathDest: resolve,
    getFileCache: (file) => ({ frontmatter: file.frontmatter }),
  },
};
// Obsidian adds these to the built-in classes.
String.prototype.contains = String.prototype.includes;
Object.assign(HTMLElement.prototype, { isShown: () => true, onNodeInserted: () => () => {} });

// ---- The reading view

const markdown = new MarkdownIt({ html: true, breaks: true });
const { escapeHtml } = markdown.utils;
markdown.inline.ruler.before("link", "wikilink", (state, silent) => {
  const found = state.src.slice(state.pos).match(/^(!?)\[\[([^\]|\n]*)(?:\|([^\]\n]*))?\]\]/);
  if (!found) return false;
  const [whole, embeds, target, label] = found;
  const [tag, kind] = embeds ? ["span", "internal-embed"] : ["a", "internal-link"];
  if (!silent) {
    const words = escapeHtml(label ?? target.replace(/^#/, ""));
    state.push("html_inline", "", 0).content = `<${tag} class="${kind}" data-href="${escapeHtml(target)}">${words}</${tag}>`;
  }
  state.pos += whole.length;
  return true;
});

function drawCallout(quote) {
  const first = quote.firstElementChild;
  const found = first?.innerHTML.match(/^\[!(\w+)\]([+-]?) *(.*?)(?:<br>\n?([^]*))?$/);
  if (!found) return;
  const [, kind, fold, title, rest] = found;
  if (rest) first.innerHTML = rest;
  else first.remove();
  const content = fold === "-" ? "" : `<div class="callout-content">${quote.innerHTML}</div>`;
  quote.outerHTML = `<div class="callout" data-callout="${kind}"><div class="callout-title">${title || kind}${fold ? " ›" : ""}</div>${content}</div>`;
}

function drawCheckbox(item) {
  const holder = item.firstElementChild?.tagName === "P" ? item.firstElementChild : item;
  const found = holder.innerHTML.match(/^\[(.)\] /);
  if (!found) return;
  item.className = "task-list-item";
  holder.innerHTML = `<input type="checkbox" ${found[1] === " " ? "" : "checked"}>${holder.innerHTML.slice(4)}`;
}

function drawEmbed(embed, source) {
  const [note, block] = embed.dataset.href.split("#^");
  const file = resolve(note, source);
  if (!file) return;
  const parts = file.body.split(/\n\n+/);
  const text = block ? parts[parts.findIndex((part) => part.trim() === `^${block}`) - 1] : file.body;
  renderInto(embed, text ?? "Unable to find the block.", file.path);
}

export function renderInto(element, text, source) {
  element.innerHTML = markdown.render(text.replace(/%%[^]*?%%/g, "").replace(/(^| )\^[\w-]+$/gm, ""));
  [...element.querySelectorAll("blockquote")].reverse().forEach(drawCallout);
  element.querySelectorAll("li").forEach(drawCheckbox);
  element.querySelectorAll(".internal-embed").forEach((embed) => drawEmbed(embed, source));
}

export function propertiesHtml(file) {
  const rows = Object.entries(file.frontmatter).map(([key, value]) => {
    const shown = markdown.renderInline([value ?? ""].flat().join(", "));
    return `<div class="metadata-property" data-property-key="${key}"><div class="metadata-property-key">${key}</div><div class="metadata-property-value">${shown}</div></div>`;
  });
  return rows.length ? `<div class="metadata-container"><div class="metadata-properties-heading">Properties</div><div class="metadata-content"><div class="metadata-properties">${rows.join("")}</div></div></div>` : "";
}
