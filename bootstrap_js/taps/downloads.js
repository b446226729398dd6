// Files that the page hands to the user.

import { nativeThen } from "../core/cause.js";
import { emit } from "../core/emit.js";
import { guarded } from "../core/patch.js";
import { begin } from "../core/work.js";
import { isTextual } from "./request.js";

const { after } = guarded("downloads");

const PREVIEW_BYTES = 500;
const REMEMBERED = 20;
const readText = Blob.prototype.text;

/** @type {Map<string, WeakRef<Blob>>} */
const blobs = new Map();

/** @param {string} url @param {string} filename @param {Cause} cause */
export function reportDownload(url, filename, cause) {
  const blob = blobs.get(url)?.deref();
  const download = { filename, mimeType: blob?.type, bytes: blob?.size, url: url.startsWith("http") ? url : undefined };
  // The browser fetches a linked file by itself, out of the page's sight.
  if (download.url) emit("blind-spot", { kind: "download", count: 1, url }, cause);
  if (!blob || !isTextual(blob.type)) return emit("download", download, cause);
  const done = begin(cause, "api", 0, { api: "Blob.text" });
  const report = (/** @type {string | undefined} */ preview) => {
    emit("download", { ...download, preview }, cause);
    done();
  };
  nativeThen.call(readText.call(blob.slice(0, PREVIEW_BYTES)), report, () => report(undefined));
}

/** @param {Scope} scope */
export function tapDownloads(scope) {
  after(scope.URL, "createObjectURL", (url, _self, [blob]) => {
    blobs.set(url, new WeakRef(blob));
    if (blobs.size > REMEMBERED) blobs.delete(/** @type {string} */ (blobs.keys().next().value));
  });
}
