// A script's source map, as far as it leads to the project's own files.

import { existsSync } from "node:fs";
import { dirname, isAbsolute, resolve } from "node:path";
import { fileURLToPath } from "node:url";
import { LEAST_UPPER_BOUND, originalPositionFor, TraceMap } from "@jridgewell/trace-mapping";
import { project } from "../setup.js";

const IS_CODE = /\.([cm]?[jt]sx?|svelte|vue)$/;
const OF_WEBPACK = /^webpack(?:-internal)?:\/\/[^/]*\/(?:\([\w-]+\)\/)?/;
const OF_TURBOPACK = /^(?:turbopack:\/\/\/)?\[project\]\//;

/** @typedef {{version: 3, names: [], mappings: string, sources: string[]}} PlainMap */

/** The file that a script's or a source's name stands for. @param {string} name @param {string} [folder] for a relative one */
export function pathOf(name, folder = process.cwd()) {
  const bare = name.replace(/\?.*/s, "");
  if (bare.startsWith("file://")) return fileURLToPath(bare);
  const prefix = OF_WEBPACK.exec(bare) ?? OF_TURBOPACK.exec(bare);
  if (prefix) return resolve(bare.slice(prefix[0].length));
  return isAbsolute(bare) || !/^[\w-]+:/.test(bare) ? resolve(folder, bare) : bare;
}

export class SourceMap {
  /** @param {any} json @param {string} folder that of the map's own file */
  constructor(json, folder) {
    /** @type {{offset: {line: number, column: number}, map: any}[]} */
    const sections = json.sections ?? [{ offset: { line: 0, column: 0 }, map: json }];
    this.sections = sections.map(({ offset, map }) => {
      const nameOf = (/** @type {string | null} */ source) => {
        const path = source ? pathOf(map.sourceRoot ? `${map.sourceRoot}/${source}` : source, folder) : "";
        const name = IS_CODE.test(path) ? project.ownName(path) : undefined;
        // A bundler makes up sources too, as for a style sheet or a client component's stand-in.
        return name && existsSync(path) ? name : "";
      };
      /** @type {string[]} */
      const sources = (map.sources ?? []).map(nameOf);
      /** @type {PlainMap | undefined} */
      const own = sources.some(Boolean) ? { version: 3, names: [], mappings: map.mappings, sources } : undefined;
      return { offset, map: own, traced: /** @type {TraceMap | undefined} */ (undefined) };
    });
  }

  /** @param {string} text @param {string} file the map's own */
  static parse(text, file) {
    return new SourceMap(JSON.parse(text), dirname(file));
  }

  /** For the host. */
  toJSON() {
    return { version: 3, sections: this.sections.filter(({ map }) => map).map(({ offset, map }) => ({ offset, map })) };
  }

  files() {
    return this.sections.flatMap(({ map }) => map?.sources.filter(Boolean) ?? []);
  }

  /** The arguments count from 0, and the result's line from 1. @param {number} line @param {number} column */
  original(line, column) {
    const section = this.sections.findLast(({ offset }) => offset.line < line || (offset.line === line && offset.column <= column));
    if (!section?.map) return undefined;
    const { offset, map } = section;
    // By number, since the library would resolve a name.
    section.traced ??= new TraceMap({ ...map, sources: map.sources.map((_, at) => String(at)) });
    const wanted = { line: line - offset.line + 1, column: line === offset.line ? column - offset.column : column };
    let found = originalPositionFor(section.traced, wanted);
    if (found.source === null) found = originalPositionFor(section.traced, { ...wanted, bias: LEAST_UPPER_BOUND });
    const file = found.source !== null && map.sources[Number(found.source)];
    return file ? { file, line: Number(found.line), column: Number(found.column) } : undefined;
  }
}
