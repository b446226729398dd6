// A `file:line`, with the code around it and a link for the editor.

import { make } from "../dom/make.js";
import { state } from "./state.js";

/** @type {Record<string, (path: string, line: string) => string>} */
const EDITORS = {
  "VS Code": (path, line) => `vscode://file${path}:${line}`,
  Cursor: (path, line) => `cursor://file${path}:${line}`,
  Zed: (path, line) => `zed://file${path}:${line}`,
  PyCharm: (path, line) => `pycharm://open?file=${path}&line=${line}`,
};
const choice = { editor: "VS Code", root: "" };
const key = () => `reticle editor ${state.run.root}`;

/** @param {() => void} use of the storage, which a file's page may not have */
function ifStorable(use) {
  try {
    use();
  } catch {
    // The choice then lasts as long as the page.
  }
}

/** @param {string} place */
function editorLink(place) {
  const [, file, line] = /^(.+?):(\d+)$/.exec(place) ?? [];
  const path = `/${choice.root || state.run.root}/${file}`.replaceAll("\\", "/").replace(/\/+/g, "/");
  const encoded = path.split("/").map((part) => encodeURIComponent(part).replaceAll("%3A", ":")).join("/");
  return make("a", { href: EDITORS[choice.editor](encoded, line) }, `Open in ${choice.editor}`);
}

/** @param {string | null | undefined} place @param {number[]} [marked] the lines to mark */
export function source(place, marked = [Number(place?.split(":").at(-1))]) {
  if (!place) return null;
  const excerpt = state.excerpts[place];
  const indent = Math.min(...(excerpt?.lines ?? []).filter((line) => line.trim()).map((line) => line.search(/\S/)));
  const lines = excerpt?.lines.map((line, index) =>
    make(marked.includes(excerpt.first + index) ? "mark line" : "span line", {}, make("span number", {}, excerpt.first + index), line.slice(indent), "\n"));
  return make("div source", {},
    make("div place", {}, make("code", {}, place), excerpt && editorLink(place)),
    lines && make("pre", { tabindex: 0, role: "group", "aria-label": `The code around ${place}` }, make("code", {}, lines)));
}

/** A report from CI has that machine's folder in it. @param {() => void} onChange */
export function editorChoice(onChange) {
  ifStorable(() => Object.assign(choice, JSON.parse(localStorage.getItem(key()) ?? "{}")));
  /** @param {"editor" | "root"} field */
  const keep = (field) => (/** @type {any} */ event) => {
    choice[field] = event.target.value;
    ifStorable(() => localStorage.setItem(key(), JSON.stringify(choice)));
    onChange();
  };
  const options = Object.keys(EDITORS).map((name) => make("option", { selected: name === choice.editor }, name));
  return make("details editor", {}, make("summary", {}, "Editor"), make("div", {},
    make("label", {}, "Open files in", make("select", { change: keep("editor") }, options)),
    make("label", {}, "The project's folder", make("input", { value: choice.root || state.run.root, change: keep("root") }))));
}
