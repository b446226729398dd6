// An error in the protocol's terms: its words, its nature and its line.

import { framesInText, spell } from "../code/places.js";
import { wallMs } from "../setup.js";

export const MAX_MESSAGE_CHARS = 2000;
const MAX_CAUSES = 5;
/** How Drizzle, Knex and PostgreSQL quote a statement's values. */
const QUOTED_VALUES = /\s*(\bparams: |\bDETAIL: ).*|^(insert|update|delete|select|with) .* - (?=\S)/s;
const BAD_SQL = /no such (table|column|function)|has no column|syntax error|does not exist|Unknown argument|parameter values/;
const OF_THE_NETWORK = /^(E(CONN\w+|TIMEDOUT|NOTFOUND|AI_AGAIN|PIPE|SOCKET|ENVELOPE|AUTH|MESSAGE|HOSTUNREACH)|UND_ERR_\w+|ABORT_ERR)$/;

/** @typedef {import("../code/places.js").Place} Place */
/**
 * What was known of an error when it arose, which its stack may not say.
 * @type {WeakMap<object, {places: Place[], isOfDatabase?: boolean}>}
 */
export const origins = new WeakMap();

/** Next.js and Vite run code in other realms. @param {any} value @returns {value is Error & {code?: unknown}} */
export const isError = (value) => value instanceof Error || (typeof value?.stack === "string" && typeof value.message === "string");

/** It, and what it wraps. @param {any} error @returns {any[]} */
export function causesOf(error) {
  const chain = [error];
  while (chain.length < MAX_CAUSES && isError(chain.at(-1)?.cause)) chain.push(chain.at(-1).cause);
  return chain;
}

/** @param {string} text */
export function withoutSqlValues(text) {
  // Prisma quotes the call and its arguments, and ends with the reason.
  const [, call, reason] = /(Invalid `.*?` invocation)(?: in|:)?\n.*\n(.+?)\s*$/s.exec(text) ?? [];
  return (call ? `${text.slice(0, text.indexOf(call)).trim()} ${reason}`.trim() : text.replace(QUOTED_VALUES, "")).slice(0, MAX_MESSAGE_CHARS);
}

/** A query builder wraps the database's error in one that only repeats the statement. @param {any} error */
const telling = (error) => (String(error?.message).startsWith("Failed query") && isError(error.cause) ? error.cause : error);

/** @param {unknown} thrown */
export function wordsOf(thrown) {
  const error = telling(thrown);
  if (!isError(error)) return { type: "Error", message: withoutSqlValues(String(/** @type {any} */ (error)?.message ?? error)) };
  const type = /^error$/i.test(error.name) && error.constructor?.name.length > 2 ? error.constructor.name : error.name;
  return { type: String(type), message: withoutSqlValues(error.message) };
}

/** The innermost first. @param {unknown} error @returns {Place[]} */
export function framesOf(error) {
  const chain = causesOf(error).reverse();
  const known = chain.map((each) => origins.get(each)?.places).find((places) => places?.length);
  return known ?? chain.map((each) => framesInText(each?.stack)).find((places) => places.length) ?? [];
}

/** @param {unknown} error @param {Place[]} [otherwise] @returns {Server.Raised} */
export function describe(error, otherwise = []) {
  const own = framesOf(error);
  const places = own.length ? own : otherwise;
  return { ...wordsOf(error), source: spell(places[0]), traceback: places.slice(0, 5).map((each) => String(spell(each))).reverse(), at: wallMs() };
}

/** It stands for a 4xx answer, as tRPC's, Nest's and those of http-errors do, or says that input is invalid. @param {any} error */
export function isRefusal(error) {
  const status = error?.status ?? error?.statusCode;
  const isOfTrpc = error?.name === "TRPCError" && !/^(INTERNAL|NOT_IMPLEMENTED|BAD_GATEWAY|SERVICE_|GATEWAY_)/.test(error.code);
  // An HTTP client's error has the status that another server gave.
  return isOfTrpc || /^\$?(Zod|Vali)Error$/.test(error?.name) || (status >= 400 && status < 500 && !error.config && !error.headers);
}

/** @param {Error & {code?: unknown, syscall?: string}} error @returns {Server.Nature} */
export function natureOf(error) {
  const chain = causesOf(error);
  if (chain.some((each) => origins.get(each)?.isOfDatabase)) return BAD_SQL.test(wordsOf(error).message) ? "bad statement" : "mistake";
  if (chain.some((each) => OF_THE_NETWORK.test(each.code) || /^(Abort|Timeout)Error$/.test(each.name))) return "network";
  if (String(error.code).endsWith("MODULE_NOT_FOUND")) return "missing module";
  if (isRefusal(error)) return "refusal";
  if (error.syscall) return error.code === "ENOENT" ? "missing file" : "failed work";
  if (error.name === "ReferenceError" || /is not a (function|constructor)|Assignment to constant|Maximum call stack/.test(error.message)) return "defect";
  return /^(Type|Range|Syntax|URI)Error$/.test(error.name) ? "mistake" : "other";
}
