// Finds, in the text of the source, the `catch` that guards a line. It goes by indentation, so it needs no parser for TypeScript.

const CLAUSE = /(?:^|\})\s*catch\b\s*(?:\(\s*([\w$]+))?/;
const CALLBACK = /\.catch\(\s*(?:async\b\s*)?(?:function\b\s*)?\(?\s*([\w$]*)/;
const DOES_WORK = /\bawait\b(?!.*\b(json|text|formData|stat|access|readFile|unlink|rm|mkdir|import)\()|\.(run|exec|push|set|save|insert|update|create|delete|send|write)\w*\(/;
const CONVERTS_OR_TIDIES = /\b(JSON\.parse|new (URL|RegExp|Intl\.\w+)|BigInt|atob|decodeURI(Component)?|require|import|(stat|access|readFile|unlink|rm|mkdir)(Sync)?)\(|\.json\(\)|\brollback\b/i;
const MAX_ROWS = 400;

/** @typedef {{line: number, name?: string, body: string, onlyAsks: boolean}} Catch `name` is that of its parameter. */

/** @param {string} row */
const indentOf = (row) => (row.trim() ? row.search(/\S/) : Infinity);

/** A row, with the deeper ones that follow it. @param {string[]} rows @param {number} first */
function blockAt(rows, first) {
  let end = first + 1;
  while (end < rows.length && indentOf(rows[end]) > indentOf(rows[first])) end += 1;
  return rows.slice(first, end);
}

/**
 * JavaScript has no `catch` for one class. A handler expects an error if it tests for it.
 * @param {Catch} handler @param {{classes: string[], codes: string[]}} error those of the errors that it wraps too
 */
export function expects({ name, body }, { classes, codes }) {
  if (!name) return false;
  const compared = [...body.matchAll(/(?:\b(?:code|errno|errcode)\s*[!=]==?|\bcase)\s*["'`]([\w-]+)/g)].map((found) => found[1]);
  if (compared.length) return compared.some((each) => codes.includes(each));
  if (classes.some((each) => each !== "Error" && new RegExp(`(instanceof [\\w.]*\\b|["'])${each}\\b`).test(body))) return true;
  // What it tests for cannot be read here. It is not a mistake in the code, which has no `code`.
  const error = `(?<![\\w$.])${name.replaceAll("$", "\\$")}\\b`;
  const tests = [`${error}[^;\\n]*\\.(code|constraint\\w*|errno|errcode)\\b`, `\\bif ?\\([^\\n]*(${error}[?.]+message\\b|\\w\\(${error}\\))`];
  return codes.length > 0 && new RegExp(tests.join("|")).test(body);
}

/** @param {string[]} rows @param {number} at the row of the handler @param {RegExpExecArray} found @param {string[]} guarded @returns {Catch} */
function catchOf(rows, at, found, guarded) {
  const onlyAsks = guarded.some((row) => CONVERTS_OR_TIDIES.test(row)) && !guarded.some((row) => DOES_WORK.test(row) && !/rollback/i.test(row));
  return { line: at + 1, name: found[1], body: blockAt(rows, at).join("\n").slice(found.index + found[0].length), onlyAsks };
}

/** @param {string[]} rows @param {number} at counts from 0 @returns {Catch | undefined} */
export function catchAround(rows, at) {
  let depth = indentOf(rows[at] ?? "");
  // A row in a chain of calls is deeper than the start of its statement.
  if (rows[at]?.trimStart().startsWith(".")) depth -= 1;
  // Whether the rows so far still belong to this statement, or to one that has a block around it.
  let isWithin = true;
  for (let next = at; next < Math.min(rows.length, at + MAX_ROWS); next += 1) {
    const [row, indent] = [rows[next], indentOf(rows[next])];
    const continues = /^\s*([.})\]]|catch\b)/.test(row);
    if (next > at && indent <= depth) isWithin = continues && (isWithin || indent < depth);
    if (!isWithin && indent === 0) break;
    depth = Math.min(depth, indent);
    if (!isWithin || (next > at && !continues)) continue;
    const callback = (indent === depth || row.trimStart().startsWith(".")) && CALLBACK.exec(row);
    if (callback) return catchOf(rows, next, callback, rows.slice(at, next + 1));
    const clause = indent === depth && CLAUSE.exec(row);
    const opening = clause ? rows.findLastIndex((each, above) => above <= at && indentOf(each) <= indent && /\btry\b/.test(each)) : -1;
    if (clause && opening >= 0) return catchOf(rows, next, clause, [...rows.slice(opening, next), row.slice(0, clause.index)]);
  }
  return undefined;
}
