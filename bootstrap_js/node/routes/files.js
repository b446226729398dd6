// Next.js, SvelteKit and React Router, whose routes are files. No page is compiled to find them.

import { existsSync, readdirSync } from "node:fs";
import { join, resolve, sep } from "node:path";
import { rowsOf } from "../code/source-text.js";
import { readText } from "../project.js";
import { project } from "../setup.js";
import { fromColons, namers, sources } from "./table.js";

const METHODS = ["GET", "POST", "PUT", "PATCH", "DELETE"];

/** @typedef {import("./table.js").Entry} Entry */

/** @param {string} name */
const dependsOn = (name) => readText("package.json").includes(`"${name}"`);

/** @param {string} folder */
const filesIn = (folder) => (existsSync(folder) ? readdirSync(folder, { recursive: true, encoding: "utf8" }).map((each) => each.replaceAll(sep, "/")) : []);

/** Undefined if the file has no such export. @param {string} path @param {string} name @returns {Server.Handler | undefined} */
function exported(path, name) {
  const file = project.ownName(resolve(path));
  const rows = file ? rowsOf(file) : [];
  const at = rows.findIndex((row) => new RegExp(`^\\s*export\\b(?! type)[^=(]*\\b${name}\\b|\\bas ${name}\\b`).test(row));
  if (at < 0) return undefined;
  return { file, line: at + 1, name: (name === "default" && /function\*? (\w+)/.exec(rows[at])?.[1]) || name };
}

/** @param {string} method @param {string} path @param {Server.Handler | undefined} handler @returns {Entry[]} */
const entry = (method, path, handler) => (handler ? [{ method, path, handler: () => handler }] : []);

/** From the folders of Next.js and SvelteKit: `(group)`, `@slot`, `[id]`, `[[optional]]` and `[...rest]`. @param {string} folder */
function fromBrackets(folder) {
  const segments = folder.split("/").filter((each) => each && !/^\(.*\)$|^@/.test(each));
  const spell = (/** @type {string} */ _whole, /** @type {string} */ optional, /** @type {string} */ rest, /** @type {string} */ name) => `<${name.replaceAll("-", "_")}${rest ? "*" : optional ? "?" : ""}>`;
  return `/${segments.join("/")}`.replace(/\[(\[?)(\.{3})?([\w-]+)(?:=\w+)?\]\]?/g, spell);
}

/** @returns {Entry[]} */
function ofNext() {
  const [app, pages] = ["app", "pages"].map((name) => (existsSync(name) ? name : join("src", name)));
  const ofApp = filesIn(app).flatMap((name) => {
    const [, folder = "", kind] = /^(.*\/)?(page|route)\.[jt]sx?$/.exec(name) ?? [];
    if (!kind || /(^|\/)(_|\(\.)/.test(folder)) return [];
    const [file, path] = [join(app, name), fromBrackets(folder)];
    return kind === "page" ? entry("GET", path, exported(file, "default")) : METHODS.flatMap((method) => entry(method, path, exported(file, method)));
  });
  const ofPages = filesIn(pages).flatMap((name) => {
    if (!/\.[jt]sx?$/.test(name) || /^(_|\d{3}\.)/.test(name)) return [];
    const [file, path] = [join(pages, name), fromBrackets(name.replace(/((^|\/)index)?\.\w+$/, ""))];
    return entry(name.startsWith("api/") ? "ALL" : "GET", path, exported(file, "getServerSideProps") ?? exported(file, "default"));
  });
  return [...ofApp, ...ofPages];
}

/** @param {{action?: string}} request */
function serverAction({ action }) {
  for (const folder of action ? [".next/dev", ".next"] : []) {
    const { filename, exportedName } = JSON.parse(readText(`${folder}/server/server-reference-manifest.json`) || "{}").node?.[String(action)] ?? {};
    // Its name starts at the root of the workspace.
    const path = filename && [".", project.root, project.repository].map((root) => resolve(root, filename)).find(existsSync);
    if (!path) continue;
    const file = project.ownName(path);
    const inline = file ? rowsOf(file).flatMap((row, at) => (/^\s+["']use server["']/.test(row) ? [at] : [])) : [];
    return exported(path, exportedName.replaceAll("$", "\\$")) ?? { file, line: inline.length === 1 ? inline[0] : 1, name: "a server action" };
  }
  return undefined;
}

/** @returns {Entry[]} */
function ofSvelteKit() {
  return filesIn("src/routes").sort().reverse().flatMap((name) => {
    const [, folder = "", kind] = /^(.*\/)?\+(server\.[jt]s|page\.server\.[jt]s|page(?:@.*)?\.svelte)$/.exec(name) ?? [];
    if (!kind) return [];
    const [file, path] = [join("src/routes", name), fromBrackets(folder)];
    if (kind.startsWith("server")) return METHODS.flatMap((method) => entry(method, path, exported(file, method)));
    if (kind.startsWith("page.server")) return [...entry("GET", path, exported(file, "load")), ...entry("POST", path, exported(file, "actions"))];
    const hasLoad = ["js", "ts"].some((ending) => exported(join("src/routes", folder, `+page.server.${ending}`), "load"));
    return entry("GET", path, hasLoad ? undefined : { file: project.ownName(resolve(file)), line: 1, name: "page" });
  });
}

/** Its dev server writes these types from `routes.ts`. A layout lists all the pages within it. @returns {Entry[]} */
function ofReactRouter() {
  const listed = [...readText(".react-router/types/+routes.ts").matchAll(/"([^"]+\.\w+)": (?:\| )?\{\s*id: "[^"]*";\s*page: ([^;]*);/g)];
  const files = listed.map(([, name, pages]) => ({ file: join("app", name), pages: [...pages.matchAll(/"([^"]*)"/g)].map((found) => found[1]) }));
  const innermost = new Map(files.toSorted((one, other) => other.pages.length - one.pages.length).flatMap(({ file, pages }) => pages.map((page) => [fromColons(page), file])));
  return [...innermost].flatMap(([path, file]) => [
    ...entry("GET", path, exported(file, "loader") ?? exported(file, "default")),
    ...METHODS.slice(1).flatMap((method) => entry(method, path, exported(file, "action"))),
  ]);
}

/** The most exact first. @param {Entry} entry */
const looseness = ({ path }) => path.split("<").length + (path.includes("*>") ? 100 : 0);

export function watchFileRoutes() {
  const frameworks = { next: ofNext, "@sveltejs/kit": ofSvelteKit, "@react-router/dev": ofReactRouter };
  sources.push(() => Object.entries(frameworks).flatMap(([name, list]) => (dependsOn(name) ? list() : [])).sort((one, other) => looseness(one) - looseness(other)));
  namers.push(serverAction);
}
