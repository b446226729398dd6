// fetch, with its bodies.

import { carry, nativeThen, resume } from "../core/cause.js";
import { lastWords } from "../core/emit.js";
import { cancelLater, later } from "../core/natives.js";
import { guarded, wrap } from "../core/patch.js";
import { kindOf } from "../core/serialize.js";
import { isTextual, tryOpenRequest } from "./request.js";
import { follow, tapStreamReads } from "./streamed.js";
import { MAX_BODY } from "../protocol.js";

const { guard } = guarded("fetch");

/** A body that the app reads piece by piece, and that is still coming after this long, is a stream. */
const STREAM_AFTER_MS = 250;
/** How long a write's answer is kept from the app for its body: if its length is declared, and if it may be a stream. */
const HOLD_MS = { sized: 1000, open: 50 };
const NativePromise = Promise;
const readChunk = ReadableStreamDefaultReader.prototype.read;
const bodyOf = /** @type {() => ReadableStream | null} */ (Object.getOwnPropertyDescriptor(Response.prototype, "body")?.get);

/**
 * Read a copy of a body, up to the limit.
 * @param {ReadableStream | null} stream @param {number} limit
 * @param {(text: string, cut: boolean, error?: any) => void} done
 * @returns {() => void} gives up, so that our copy keeps no connection open
 */
function readCopy(stream, limit, done) {
  if (!stream) {
    done("", false);
    return () => {};
  }
  const reader = stream.getReader();
  const decoder = new TextDecoder();
  let text = "";
  let over = false;
  /** @param {boolean} cut @param {unknown} [error] */
  function end(cut, error) {
    if (over) return;
    over = true;
    if (cut) nativeThen.call(reader.cancel(), null, () => {});
    done(text.slice(0, limit), cut, error);
  }
  const pump = () =>
    nativeThen.call(
      readChunk.call(reader),
      (chunk) => {
        if (chunk.done) return end(false);
        text += decoder.decode(chunk.value, { stream: true });
        return text.length > limit ? end(true) : void pump();
      },
      (error) => end(true, error),
    );
  pump();
  return () => end(true);
}

/** @param {any} error @param {AbortSignal | undefined} signal */
function failure(error, signal) {
  const aborted = signal?.aborted && signal.reason?.name !== "TimeoutError";
  return aborted ? { aborted } : { error: String(error?.message ?? error) };
}

/** @typedef {NonNullable<ReturnType<typeof tryOpenRequest>>} Call */

/**
 * An app may leave the page as soon as it has a write's status, and a failure in the body would go with it.
 * So it gets the status with the body, as from a slower network. One that can abort the request is not kept waiting.
 * @param {Response} response @param {Call} call @param {AbortSignal | undefined} signal
 */
function holdMs({ headers }, call, signal) {
  if (signal || call.request.method === "GET") return 0;
  if (headers.has("content-length")) return HOLD_MS.sized;
  return /json/i.test(headers.get("content-type") ?? "") ? HOLD_MS.open : 0;
}

/**
 * @param {Response} response @param {Call} call @param {AbortSignal | undefined} signal
 * @returns {Promise<Response> | undefined} the answer, if the app must wait for it
 */
function record(response, call, signal) {
  const contentType = response.headers.get("content-type");
  const head = {
    status: response.status,
    statusText: response.statusText,
    contentType,
    headers: Object.fromEntries(response.headers),
    finalUrl: response.redirected ? response.url : undefined,
  };
  const answer = follow(response, call);
  const copy = () => bodyOf.call(response.clone());
  if (/event-stream|ndjson|jsonl/i.test(contentType ?? "")) {
    answer.becomeStream();
    call.finish({ ...head, streamed: true });
    if (call.request.method === "GET") return;
    // The app may take it whole or ignore it, and its outcome counts all the same.
    answer.onPiecewise = readCopy(copy(), call.limit, (text) => answer.isPiecewise || answer.close(text));
    return;
  }
  if (!isTextual(contentType) || response.status === 0) {
    answer.forget();
    call.finish(head);
    return;
  }
  call.noteAnswer();
  let read = false;
  let handOver = () => {};
  const reportHead = () => call.finish({ ...head, responseCut: true });
  lastWords.add(reportHead);
  const giveUp = readCopy(copy(), call.limit, (responseBody, responseCut, error) => {
    read = true;
    lastWords.delete(reportHead);
    const streamed = responseCut && answer.isPiecewise;
    if (streamed) answer.becomeStream();
    else answer.forget();
    const ending = error ? failure(error, signal) : {};
    // Having read what it needs of a stream, an app may well abort the rest.
    const isLetGo = streamed && "aborted" in ending;
    if (streamed && error) answer.close();
    call.finish({ ...head, responseBody, responseCut, streamed, responseSize: responseCut ? undefined : responseBody.length, ...(isLetGo ? {} : ending) });
    handOver();
  });
  answer.onPiecewise = () => later(() => read || giveUp(), STREAM_AFTER_MS);
  const longest = read ? 0 : holdMs(response, call, signal);
  if (!longest) return;
  return new NativePromise((resolve) => {
    const timer = later(() => handOver(), longest);
    handOver = () => {
      handOver = () => {};
      cancelLater(timer);
      resume(call.cause);
      resolve(response);
    };
  });
}

/** @param {Scope} scope */
export function tapFetch(scope) {
  wrap(scope, "fetch", (native, self, args) => {
    const [input, init] = args;
    const given = kindOf(input) === "Request" ? /** @type {Request} */ (input) : null;
    const method = String(init?.method ?? given?.method ?? "GET");
    const hasOwnBody = given && init?.body === undefined && !given.bodyUsed && !["GET", "HEAD"].includes(method);
    const call = tryOpenRequest(scope, "fetch", method, given?.url ?? input, hasOwnBody ? given : init?.body);
    if (!call) return Reflect.apply(native, self, args);
    if (hasOwnBody && given.body && isTextual(given.headers.get("content-type"))) {
      guard(() => {
        readCopy(given.clone().body, MAX_BODY, (requestBody, requestCut) => Object.assign(call.request, { requestBody, requestCut }));
      });
    }
    const signal = init?.signal ?? given?.signal;
    /** @type {Promise<Response> | undefined} */
    let held;
    const answered = carry(
      Reflect.apply(native, self, args),
      call.cause,
      (response) => guard(() => (held = record(response, call, signal))),
      (error) => guard(() => call.finish(failure(error, signal))),
    );
    return nativeThen.call(answered, (response) => held ?? response);
  });
  tapStreamReads(scope);
}
