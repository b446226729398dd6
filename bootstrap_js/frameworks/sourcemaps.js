// From a frame of a stack trace to the line that a person wrote.

import { FlattenMap, originalPositionFor } from "@jridgewell/trace-mapping";
import { download } from "../core/natives.js";

const SERVER_FRAME = /^(?:about|rsc):\/\/React\/[^/]+\/(.+?)(?:\?\d+)?$/;
const REMEMBERED = 200;

/** @type {Map<string, Promise<import("@jridgewell/trace-mapping").TraceMap | null>>} */
const maps = new Map();

/** @param {string} url */
async function loadMap(url) {
  const serverFile = SERVER_FRAME.exec(url)?.[1];
  if (serverFile) return FlattenMap(await download(`/__nextjs_source-map?filename=${encodeURIComponent(decodeURI(serverFile))}`));
  if (!url.startsWith(`${location.origin}/`)) return null;
  const address = [...(await download(url)).matchAll(/^\/\/# sourceMappingURL=(\S+)/gm)].at(-1)?.[1];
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
