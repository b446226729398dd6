// From a frame of a stack trace to the line that a person wrote.

import { FlattenMap, originalPositionFor } from "@jridgewell/trace-mapping";
import { download, later } from "../core/natives.js";

const SERVER_FRAME = /^(?:about|rsc):\/\/React\/[^/]+\/(.+?)(?:\?\d+)?$/;
const REMEMBERED = 200;
/** A hot update changes a module and keeps its address. */
const MODULE_KEPT_MS = 1000;

/** @type {Map<string, Promise<import("@jridgewell/trace-mapping").TraceMap | null>>} */
const maps = new Map();

/** @param {string} url */
async function loadMap(url) {
  const serverFile = SERVER_FRAME.exec(url)?.[1];
  if (serverFile) return FlattenMap(await download(`/__nextjs_source-map?filename=${encodeURIComponent(decodeURI(serverFile))}`));
  if (!url.startsWith(`${location.origin}/`)) return null;
  return mapOf(await download(url), url);
}

/** @param {string} code @param {string} url */
async function mapOf(code, url) {
  const address = [...code.matchAll(/^\/\/# sourceMappingURL=(\S+)/gm)].at(-1)?.[1];
  if (!address) return null;
  const inline = /^data:[^,]*base64,(.*)/.exec(address)?.[1];
  const text = inline ? new TextDecoder().decode(Uint8Array.from(atob(inline), (char) => char.charCodeAt(0))) : await download(new URL(address, url).href);
  return FlattenMap(text, url);
}

/** @param {string} frame @returns {Promise<Source | undefined>} */
export async function originalSource(frame) {
  const [, url, line, column] = /((?:https?|about|rsc):\/\/.+):(\d+):(\d+)\)?$/.exec(frame) ?? [];
  if (!url) return undefined;
  if (maps.size > REMEMBERED) maps.clear();
  if (!maps.has(url)) maps.set(url, loadMap(url).catch(() => null));
  const map = await maps.get(url);
  const found = map && originalPositionFor(map, { line: Number(line), column: Number(column) - 1 });
  return found?.source ? { file: found.source, line: found.line, column: found.column } : undefined;
}

/** @type {Map<string, Promise<{code: string, map: Awaited<ReturnType<typeof mapOf>>} | null>>} */
const modules = new Map();

/**
 * Vite's React plugin puts lines ahead of a file before React 18's line numbers are written into it.
 * @param {Required<Source>} claimed @returns {Promise<Source>} corrected by the module's own map
 */
export async function withTrueLine(claimed) {
  const client = /** @type {HTMLScriptElement | null} */ (document.querySelector('script[src$="/@vite/client"]'));
  if (!client) return claimed;
  const url = new URL(`../@fs/${encodeURI(claimed.file.replace(/^\//, ""))}`, client.src).href;
  if (!modules.has(url)) {
    modules.set(url, download(url).then(async (code) => ({ code, map: await mapOf(code, url) })).catch(() => null));
    later(() => modules.delete(url), MODULE_KEPT_MS);
  }
  const { code = "", map } = (await modules.get(url)) ?? {};
  const index = code.search(new RegExp(`lineNumber: ${claimed.line},\\s*columnNumber: ${claimed.column + 1}\\b`));
  if (!map || index < 0) return claimed;
  const before = code.slice(0, index).split("\n");
  const { line } = originalPositionFor(map, { line: before.length, column: before[before.length - 1].length });
  return { ...claimed, line: line ?? claimed.line };
}
