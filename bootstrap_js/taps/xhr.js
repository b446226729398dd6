// XMLHttpRequest: one record for each send, also when the object is used again.

import { current, tagEvents } from "../core/cause.js";
import { toJson } from "../core/natives.js";
import { guarded, wrap } from "../core/patch.js";
import { isTextual, tryOpenRequest } from "./request.js";

const { after, afterNew, guard, listen } = guarded("xhr");

const EVENTS = ["readystatechange", "progress", "load", "error", "abort", "timeout", "loadend"];

/** @typedef {{method: string, url: unknown, call?: ReturnType<typeof tryOpenRequest>}} Exchange */
/** @type {WeakMap<XMLHttpRequest, Exchange>} */
const exchanges = new WeakMap();

/** @param {XMLHttpRequest} xhr @param {string} url @param {number} limit */
function outcome(xhr, url, limit) {
  const contentType = xhr.getResponseHeader("content-type");
  const lines = xhr.getAllResponseHeaders().split("\r\n").filter(Boolean);
  /** @type {string | undefined} */
  let text;
  if (xhr.responseType === "json") text = toJson(xhr.response);
  else if (["", "text"].includes(xhr.responseType) && isTextual(contentType)) text = xhr.responseText;
  else if (xhr.responseType === "arraybuffer" && /grpc-web/i.test(contentType ?? "")) text = new TextDecoder().decode(xhr.response);
  return {
    finalUrl: xhr.responseURL && xhr.responseURL !== url.split("#")[0] ? xhr.responseURL : undefined,
    status: xhr.status,
    statusText: xhr.statusText,
    contentType,
    headers: Object.fromEntries(lines.map((line) => line.split(/: (.*)/, 2))),
    responseBody: text?.slice(0, limit),
    responseCut: (text?.length ?? 0) > limit,
    responseSize: text?.length,
  };
}

/** @param {Scope} scope */
export function tapXhr(scope) {
  afterNew(scope, "XMLHttpRequest", (/** @type {XMLHttpRequest} */ xhr) => {
    /** @type {Exchange["call"]} The app may send again from a handler, before the last events of this send. */
    let ending;
    const call = () => exchanges.get(xhr)?.call;
    tagEvents(xhr, EVENTS, () => (call() ?? ending)?.cause ?? current());
    listen(xhr, "readystatechange", () => {
      if (xhr.readyState !== xhr.DONE) return;
      ending = call();
      if (xhr.status) ending?.finish(outcome(xhr, ending.request.url, ending.limit));
    });
    listen(xhr, "abort", () => ending?.finish({ aborted: true }));
    listen(xhr, "error", () => ending?.finish({ error: "network error" }));
    listen(xhr, "timeout", () => ending?.finish({ error: "timed out" }));
  });
  const { prototype } = scope.XMLHttpRequest;
  wrap(prototype, "open", (native, xhr, args) => {
    const previous = exchanges.get(xhr);
    if (xhr.readyState !== xhr.DONE) previous?.call?.finish({ aborted: true });
    exchanges.set(xhr, { method: String(args[0]), url: args[1] });
    return Reflect.apply(native, xhr, args);
  });
  wrap(prototype, "send", (native, xhr, args) => {
    const exchange = exchanges.get(xhr);
    if (!exchange || exchange.call) return Reflect.apply(native, xhr, args);
    exchange.call = tryOpenRequest(scope, "xhr", exchange.method, exchange.url, args[0]);
    try {
      return Reflect.apply(native, xhr, args);
    } catch (error) {
      guard(() => exchange.call?.finish({ error: String(error) }));
      throw error;
    }
  });
  after(scope.Navigator?.prototype, "sendBeacon", (queued, _self, [url, body]) => {
    tryOpenRequest(scope, "beacon", "POST", url, body)?.finish(queued ? { status: 0 } : { error: "not queued" });
  });
}
