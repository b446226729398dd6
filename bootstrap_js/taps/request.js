// What the fetch, XHR and beacon taps share: one record for each request.

import { current } from "../core/cause.js";
import { emit, noteLoss } from "../core/emit.js";
import { randomId } from "../core/natives.js";
import { kindOf } from "../core/serialize.js";
import { begin } from "../core/work.js";
import { MAX_BODY, MAX_FRAME, MAX_WRITE_ANSWER } from "../protocol.js";

const prefix = randomId();
let count = 0;
const MAX_ANSWERED = 20;
/** @type {Set<string>} The app has their status, and may act on it before our copy of the body is read. */
const answered = new Set();

export const nextRequestId = () => `${prefix}-${++count}`;

/** @param {string} text @param {number} limit on what the readers get */
export const textFrame = (text, limit = MAX_BODY) => ({ data: text.slice(0, MAX_FRAME), rest: text.slice(MAX_FRAME, limit) || undefined });

/** @param {string | null} contentType */
export const isTextual = (contentType) => !contentType || /^text\/|json|xml|javascript|urlencoded|graphql|grpc-web/i.test(contentType);

/** @param {Scope} scope @param {unknown} url */
export const absolute = (scope, url) => new URL(String(url), scope.document?.baseURI ?? scope.location.href).href;

/** @param {any} body @returns {{requestBody?: string, requestCut?: boolean}} */
function describeBody(body) {
  if (body === undefined || body === null) return { requestBody: "" };
  let text;
  if (kindOf(body) === "FormData") {
    const fields = [...body].map(([name, value]) => [name, typeof value === "string" ? value : value.name]);
    text = String(new URLSearchParams(fields));
  } else if (typeof body === "string" || kindOf(body) === "URLSearchParams") {
    text = String(body);
  }
  return text === undefined ? {} : { requestBody: text.slice(0, MAX_BODY), requestCut: text.length > MAX_BODY };
}

/** @param {Scope} scope @param {"fetch" | "xhr" | "beacon"} initiator @param {string} method @param {unknown} url @param {unknown} body */
function openRequest(scope, initiator, method, url, body) {
  const cause = current();
  const startedAt = scope.performance.now();
  const request = {
    id: nextRequestId(),
    initiator: scope.document ? initiator : /** @type {const} */ ("worker"),
    method: method.toUpperCase(),
    url: absolute(scope, url).slice(0, 8000),
    ...describeBody(body),
    after: answered.size ? [...answered].slice(-MAX_ANSWERED) : undefined,
  };
  const done = begin(cause, "request", 0, { id: request.id });
  let finished = false;
  emit("net.pending", request, cause);
  return {
    cause,
    request,
    /** How much of the answer to keep. */
    limit: request.method === "GET" ? MAX_BODY : MAX_WRITE_ANSWER,
    noteAnswer() {
      if (!finished) answered.add(request.id);
    },
    /** @param {Partial<Wire.Request>} outcome */
    finish(outcome) {
      if (finished) return;
      finished = true;
      answered.delete(request.id);
      done();
      emit("net.request", { ...request, ...outcome, durationMs: Math.round(scope.performance.now() - startedAt) }, cause);
    },
  };
}

/** @param {Scope} scope @param {"fetch" | "xhr" | "beacon"} initiator @param {string} method @param {unknown} url @param {unknown} body */
export function tryOpenRequest(scope, initiator, method, url, body) {
  try {
    return openRequest(scope, initiator, method, url, body);
  } catch {
    // To a malformed address nothing is sent, and the browser tells the app so.
    if (typeof url !== "string" || URL.canParse(url, scope.location.href)) noteLoss("net", current());
    return null;
  }
}
