// The style sheets, images and fonts of a picture. They come from the browser's cache, so the app is asked nothing.

import { fetchNatively } from "../core/natives.js";

const MAX_BYTES = 500_000;
const MAX_SHEET_BYTES = 3_000_000;
const MAX_ASSETS = 300;
const JOINED_CHARS = 20_000;
const MAX_WIDTH = 640;
const WAIT_MS = 1000;
const IS_SHEET_OR_FONT = /\.(css|woff2?|[ot]tf)(\?|#|$)/;

/** @param {string} text */
function digest(text) {
  let hash = 0x811c9dc5;
  for (let index = 0; index < text.length; index++) hash = Math.imul(hash ^ text.charCodeAt(index), 0x01000193);
  return `inline:${text.length}-${hash >>> 0}`;
}

/** Another origin's cache cannot be asked alone, so there only sheets and fonts are read. @param {string} url */
async function cached(url) {
  const isOwn = new URL(url).origin === location.origin;
  if (!isOwn && !IS_SHEET_OR_FONT.test(url)) return "";
  /** @type {RequestInit} */
  const how = isOwn ? { cache: "only-if-cached", mode: "same-origin" } : { cache: "force-cache", credentials: "omit" };
  const response = await fetchNatively(url, { ...how, signal: AbortSignal.timeout(WAIT_MS) });
  const type = (response.headers.get("content-type") ?? "").split(";")[0];
  if (!response.ok || !/css|image|font|octet-stream/.test(type)) return "";
  const bytes = new Uint8Array(await response.arrayBuffer());
  if (type === "text/css") return bytes.length > MAX_SHEET_BYTES ? "" : new TextDecoder().decode(bytes);
  return bytes.length > MAX_BYTES ? "" : `data:${type};base64,${btoa(Array.from(bytes, (byte) => String.fromCharCode(byte)).join(""))}`;
}

/** @param {HTMLImageElement | HTMLCanvasElement} source */
function painted(source) {
  const scale = Math.min(1, MAX_WIDTH / source.width);
  const canvas = Object.assign(document.createElement("canvas"), { width: source.width * scale, height: source.height * scale });
  try {
    canvas.getContext("2d")?.drawImage(source, 0, 0, canvas.width, canvas.height);
    return canvas.toDataURL("image/webp", 0.6);
  } catch {
    return ""; // It is empty, or another origin's.
  }
}

/** @param {CSSStyleSheet} sheet */
function rulesOf(sheet) {
  try {
    return Array.from(sheet.cssRules, (rule) => rule.cssText).join("\n");
  } catch {
    return ""; // It is another origin's.
  }
}

export class Assets {
  /** @type {Map<string, () => string | Promise<string>>} */
  readers = new Map();

  /** @param {string} text */
  inline(text) {
    const key = digest(text);
    this.readers.set(key, () => text);
    return key;
  }

  /** @param {string} url @param {() => string} otherwise if the cache does not hold it */
  at(url, otherwise = () => "") {
    if (!this.readers.has(url)) this.readers.set(url, async () => (await cached(url).catch(() => "")) || otherwise());
    return url;
  }

  /** Some libraries make a sheet for each rule, so neighbours are joined. @param {CSSStyleSheet[]} sheets @returns {[string, string][]} each one's key and media */
  sheets(sheets) {
    /** @type {{key?: string, text: string, media: string}[]} */
    const runs = [];
    for (const sheet of sheets) {
      const [last, media] = [runs.at(-1), sheet.media.mediaText];
      const text = sheet.href ? "" : sheet.ownerNode?.textContent?.trim() || rulesOf(sheet);
      if (sheet.href) runs.push({ key: this.at(sheet.href, () => rulesOf(sheet)), text, media });
      else if (last && !last.key && last.media === media && last.text.length < JOINED_CHARS && !text.includes("@import")) last.text += `\n${text}`;
      else runs.push({ text, media });
    }
    return runs.map(({ key, text, media }) => [key ?? this.inline(text), media]);
  }

  /** @param {HTMLImageElement} image */
  image(image) {
    const url = image.currentSrc;
    if (url.startsWith("http")) return this.at(url, () => painted(image));
    return this.inline(url.startsWith("data:") && url.length < MAX_BYTES ? url : painted(image));
  }

  /** @param {HTMLCanvasElement} canvas */
  canvas(canvas) {
    return this.inline(painted(canvas));
  }

  /** What style sheets have loaded in their turn. @param {Window} view */
  loadedBy(view) {
    const entries = /** @type {PerformanceResourceTiming[]} */ (view.performance.getEntriesByType("resource"));
    for (const { name, initiatorType } of entries) if (initiatorType === "css" || IS_SHEET_OR_FONT.test(name)) this.at(name);
  }

  /** @param {string[]} known */
  async read(known) {
    const uses = [...this.readers.keys()].slice(0, MAX_ASSETS);
    const lacking = uses.filter((key) => !known.includes(key));
    return { uses, lacksAssets: uses.length < this.readers.size, assets: Object.fromEntries(await Promise.all(lacking.map(async (key) => [key, await this.readers.get(key)?.()]))) };
  }
}
