// `fetch`. Next.js wraps it in turn, so an answer from its cache is rightly no call.

import { subscribe } from "node:diagnostics_channel";
import { callers } from "../code/places.js";
import { isOwnAddress, UNIT_HEADER } from "../http/requests.js";
import { quietly, whenSettled, wrap } from "../patching.js";
import { context, current } from "../unit.js";
import { Body, isText, Outgoing } from "./outgoing.js";

/** Node cancels a body when a clone of its message is collected. @type {WeakMap<object, object>} */
const clones = new WeakMap();

/** @param {Request | Response} message */
async function copyOfBody(message) {
  const [body, clone] = [new Body(), message.clone()];
  clones.set(message, clone);
  const reader = clone.body?.getReader();
  if (!reader) return body;
  while (!body.isCut()) {
    const { done, value } = await reader.read();
    if (done) break;
    body.add(value);
  }
  reader.cancel().catch(() => {});
  return body;
}

/** A stream or a form with files stays unread. @param {Outgoing} outgoing @param {unknown} input @param {unknown} given */
function noteRequestBody(outgoing, input, given) {
  if (given == null && input instanceof Request && input.body) return void copyOfBody(input).then((body) => outgoing.sent(body), () => {});
  const piece = given instanceof URLSearchParams ? String(given) : (given ?? "");
  if (typeof piece !== "string" && !(piece instanceof Uint8Array)) return;
  const body = new Body();
  body.add(piece);
  outgoing.sent(body);
}

/** @param {any[]} args may gain a header */
function begin(args) {
  const [input, init] = args;
  const address = String(input?.url ?? input);
  if (!URL.canParse(address)) return undefined;
  const [url, unit] = [new URL(address), current()];
  const places = unit ? callers() : [];
  if (unit && !places.length && isOwnAddress(url)) {
    // Next.js renders the page that an action redirects to by asking itself for it.
    const headers = new Headers(init?.headers ?? input.headers);
    headers.set(UNIT_HEADER, unit.head.id);
    args[1] = { ...init, headers };
    return undefined;
  }
  const outgoing = Outgoing.begin(String(init?.method ?? input?.method ?? "GET").toUpperCase(), url, places);
  if (outgoing) noteRequestBody(outgoing, input, init?.body);
  return outgoing;
}

/** @param {Outgoing} outgoing @param {Response} response */
function noteAnswer(outgoing, response) {
  outgoing.answered(response.status, (name) => response.headers.get(name));
  if (!isText(outgoing.call.contentType)) return outgoing.release();
  copyOfBody(response).then((body) => outgoing.received(body.bytes(), body.isCut()), outgoing.release);
}

/** @param {any} created */
function noteOtherUse({ request }) {
  if (!context.getStore()?.isFetching && callers().length) current()?.blindTo(`the app called ${request.origin} with undici, which Reticle does not watch`, "call");
}

export function watchFetch() {
  const beginQuietly = quietly("calls", begin);
  wrap(globalThis, "fetch", (fetch, self, args) => {
    const outgoing = beginQuietly(args);
    const answer = context.run({ ...context.getStore(), isFetching: true }, Reflect.apply, fetch, self, args);
    return outgoing ? whenSettled(answer, "calls", (error, response) => (error ? outgoing.failed(error) : noteAnswer(outgoing, response))) : answer;
  });
  subscribe("undici:request:create", quietly("calls", noteOtherUse));
}
