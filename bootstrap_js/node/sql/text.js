// A statement's text without its values, which never leave the app's process.

const MAX_SQL_CHARS = 20_000;
const LONG = 2000;
const MAX_CACHED = 1024;
const VALUE = /("[^"]*"|`[^`]*`)|\b[Ee]'[^'\\]*(?:(?:\\.|'')[^'\\]*)*'?|(?:\b[BbNnXx])?'[^']*(?:''[^']*)*'?|\$(\w*)\$.*?\$\2\$|--[^\n]*|\/\*.*?\*\/|[$?]\d+|(?<![\w$])\d[\w.]*|(?<![\w:])[$@][a-z_]\w*/gs;
const MANY_VALUES = /\?(?: ?, ?\?){2,}/g;
const MANY_ROWS = /(\((?:[^()]|\([^()]*\))*\))(?: ?, ?\((?:[^()]|\([^()]*\))*\)){2,}/g;

/** @type {Map<string, {word: string, text: string}>} */
const shapes = new Map();

/** @param {string} text */
export const firstWord = (text) => /^[( ]*(\w*)/.exec(text)?.[1].toLowerCase() ?? "";

/** @param {string} sql */
export function shapeOf(sql) {
  let shape = shapes.get(sql);
  if (shape) return shape;
  const masked = sql.replace(VALUE, (whole, name) => name ?? (/^[-/]/.test(whole) ? " " : "?"));
  let text = masked.replace(/\s+/g, " ").replace(/^ |[; ]+$/g, "");
  if (text.length > LONG) text = text.replace(MANY_VALUES, "?, ?").replace(MANY_ROWS, "$1, $1");
  shape = { word: firstWord(text), text: text.slice(0, MAX_SQL_CHARS) };
  if (shapes.size >= MAX_CACHED) shapes.clear();
  if (sql.length < MAX_SQL_CHARS) shapes.set(sql, shape);
  return shape;
}
