// The project's source, for what only its text can tell.

import { statSync } from "node:fs";
import { join } from "node:path";
import { readText } from "../project.js";
import { project } from "../setup.js";

/** @type {Map<string, {stamp?: number, rows: string[]}>} */
const files = new Map();

/** @param {string} file its name from the project's folder */
export function rowsOf(file) {
  const path = join(project.root, file);
  const stamp = statSync(path, { throwIfNoEntry: false })?.mtimeMs;
  let known = files.get(file);
  if (!known || known.stamp !== stamp) files.set(file, (known = { stamp, rows: readText(path).replace(/^\uFEFF/, "").split(/\r?\n/) }));
  return known.rows;
}

/** @param {import("./scripts.js").Place} place */
export const rowAt = ({ file, line }) => rowsOf(file)[line - 1] ?? "";
