// The scripts that V8 compiles: which hold the project's code, and which modules of libraries.

import { existsSync } from "node:fs";
import { quietly } from "../patching.js";
import { readText } from "../project.js";
import { project } from "../setup.js";
import { ask, session } from "./inspector.js";
import { pathOf, SourceMap } from "./source-map.js";

/** React compiles a function for each frame of a server component's stack. */
const NOT_A_FILE = /^(node:|about:|rsc:|wasm:|evalmachine|\[eval\]|$)/;
const CHUNK_OF_TURBOPACK = /[\\/]server[\\/](edge[\\/])?chunks[\\/]/;
const MODULE_IN_CHUNK = /"\[project\]\/([^"\n]+?) \[[\w -]+\] \(ecmascript[^"\n]*"[,:] ?\(+(?:function|__turbopack_context__)/g;
const MAX_SCRIPTS = 20_000;

/** @typedef {{file: string, line: number, column: number}} Place The line counts from 1. */
/** @typedef {{path: string, script: Script, start: number, end?: number}} Module `path` has forward slashes. */

export class Script {
  /** @param {import("node:inspector").Debugger.ScriptParsedEventDataType} parsed */
  constructor({ scriptId, url, sourceMapURL, isModule }) {
    this.id = scriptId;
    this.path = pathOf(url);
    this.isModule = Boolean(isModule);
    /** Its own name, if it is a file of the project's. */
    this.file = project.ownName(this.path);
    this.mapUrl = sourceMapURL ?? "";
    /** @type {SourceMap | undefined} */
    this.map = undefined;
    /** @type {Map<number, Place | undefined>} */
    this.places = new Map();
  }

  /** @returns {string} */
  text() {
    return ask("Debugger.getScriptSource", { scriptId: this.id }).scriptSource;
  }

  /** At once, since a dev server writes the file anew when it compiles again. */
  readMap() {
    const inline = /^data:[^,]*?(;base64)?,/.exec(this.mapUrl);
    const file = inline || !this.mapUrl ? this.path : pathOf(decodeURIComponent(this.mapUrl), `${this.path}/..`);
    const data = inline && this.mapUrl.slice(inline[0].length);
    const text = data ? (inline[1] ? Buffer.from(data, "base64").toString() : decodeURIComponent(data)) : this.mapUrl && readText(file);
    this.mapUrl = "";
    try {
      this.map = text ? SourceMap.parse(text, file) : undefined;
    } catch {
      this.map = undefined; // Its lines are then the script's own.
    }
  }

  /** Undefined in a library's code. Both count from 0. @param {number} line @param {number} column */
  placeAt(line, column) {
    const key = line * 2 ** 26 + column;
    if (!this.places.has(key)) this.places.set(key, this.map ? this.map.original(line, column) : this.file ? { file: this.file, line: line + 1, column } : undefined);
    return this.places.get(key);
  }
}

/** Those with code of the project's, by their ids. @type {Map<string, Script>} */
export const ownScripts = new Map();
/** The newest of each, by every name that a stack may give it. @type {Map<string, Script>} */
export const scriptsByName = new Map();
/** @type {{library: ((module: Module) => void)[], own: ((script: Script) => void)[]}} */
export const listeners = { library: [], own: [] };

/** @param {Script} script @returns {Module[]} */
function modulesIn(script) {
  const isChunk = CHUNK_OF_TURBOPACK.test(script.path) && project.holds(script.path) && !script.file;
  const headers = isChunk ? [...script.text().matchAll(MODULE_IN_CHUNK)] : [];
  if (!headers.length) return [{ path: script.path.replaceAll("\\", "/"), script, start: 0 }];
  return headers.map((header, at) => ({ path: `/${header[1]}`, script, start: header.index, end: headers[at + 1]?.index }));
}

/** @param {import("node:inspector").Debugger.ScriptParsedEventDataType} parsed */
function noteScript(parsed) {
  if (NOT_A_FILE.test(parsed.url)) return;
  const script = new Script(parsed);
  const modules = modulesIn(script);
  for (const module of modules) for (const listener of listeners.library) listener(module);
  // A bundle's chunk is no file of the project's, and its map may lead to some.
  if (!project.holds(script.path) || modules.every(({ path }) => path.includes("/node_modules/"))) return;
  script.readMap();
  if (script.map ? !script.map.files().length : !(script.file && existsSync(script.path))) return;
  if (ownScripts.size >= MAX_SCRIPTS) ownScripts.delete(ownScripts.keys().next().value ?? "");
  ownScripts.set(script.id, script);
  scriptsByName.set(parsed.url, script).set(script.path, script);
  for (const listener of listeners.own) listener(script);
}

export function watchScripts() {
  const note = quietly("requests", noteScript);
  session.on("Debugger.scriptParsed", ({ params }) => note(params));
  ask("Debugger.enable", { maxScriptsCacheSize: 1e7 });
}
