// fetch, with its bodies and streamed answers.

import { carry, current, nativeThen, newest, resume, untraced } from "../core/cause.js";
import { emit, lastWords } from "../core/emit.js";
import { later } from "../core/natives.js";
import { guarded, wrap } from "../core/patch.js";
import { kindOf } from "../core/serialize.js";
import { frameText, isTextual, tryOpenRequest } from "./request.js";
import { MAX_BODY, MAX_FRAME } from "../protocol.js";

const { after, guard } = guarded("fetch");

/** A body that the app reads piece by piece, and that is still coming after this long, is a stream. */
const STREAM_AFTER_MS = 250;
const readChunk = ReadableStreamDefaultReader.prototype.read;
const bodyOf = /** @type {() => ReadableStream | null} */ (Object.getOwnPropertyDescriptor(Response.prototype, "body")?.get);

/** @typedef {{url: string, isStream: boolean, isPiecewise: boolean, letGo: () => void}} Answer */
/** @type {WeakMap<object, Answer>} By response, and by the streams and readers made from it. */
const answers = new WeakMap();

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

/** @param {Response} response @param {NonNullable<ReturnType<typeof tryOpenRequest>>} call @param {AbortSignal | undefined} signal */
function record(response, call, signal) {
  const contentType = response.headers.get("content-type");
  const head = {
    status: response.status,
    statusText: response.statusText,
    contentType,
    headers: Object.fromEntries(response.headers),
    finalUrl: response.redirected ? response.url : undefined,
  };
  /** @type {Answer} */
  const answer = { url: call.request.url, isStream: false, isPiecewise: false, letGo: () => {} };
  const becomeStream = () => {
    answer.isStream = true;
    emit("net.stream", { transport: "fetch", direction: "open", url: answer.url }, call.cause);
  };
  answers.set(response, answer);
  if (/event-stream|ndjson|jsonl/i.test(contentType ?? "")) becomeStream();
  if (answer.isStream || !isTextual(contentType) || response.status === 0) return call.finish({ ...head, streamed: answer.isStream });
  let read = false;
  const reportHead = () => call.finish({ ...head, responseCut: true });
  lastWords.add(reportHead);
  const giveUp = readCopy(bodyOf.call(response.clone()), call.limit, (responseBody, responseCut, error) => {
    read = true;
    lastWords.delete(reportHead);
    const body = { responseBody, responseCut, streamed: responseCut && answer.isPiecewise, responseSize: responseCut ? undefined : responseBody.length };
    call.finish({ ...head, ...body, ...(error ? failure(error, signal) : {}) });
  });
  answer.letGo = () => {
    if (read) return;
    becomeStream();
    giveUp();
  };
}

/** @param {string} url @param {ReadableStreamReadResult<any>} chunk @returns {Omit<Wire.Stream, "type">} */
function describeChunk(url, { done, value }) {
  const text = ArrayBuffer.isView(value) ? new TextDecoder().decode(/** @type {Uint8Array} */ (value).slice(0, MAX_FRAME)) : value;
  return { transport: "fetch", direction: done ? "close" : "in", url, data: frameText(text) };
}

/** @param {Scope} scope */
function tapStreamReads(scope) {
  /** @param {object} made @param {object} from */
  const inherit = (made, from) => {
    const answer = answers.get(from);
    if (made && answer) answers.set(made, answer);
    return answer;
  };
  after(scope.Response.prototype, "body", (stream, response) => {
    const answer = inherit(stream, response);
    if (!answer) return;
    answer.isPiecewise = true;
    later(answer.letGo, STREAM_AFTER_MS);
  }, "get");
  after(scope.ReadableStream.prototype, "getReader", inherit);
  after(scope.ReadableStream.prototype, "pipeThrough", inherit);
  wrap(scope.ReadableStreamDefaultReader.prototype, "read", (native, reader, args) => {
    const promise = Reflect.apply(native, reader, args);
    const answer = answers.get(reader);
    if (!answer) return promise;
    const asker = current();
    // What an older stream delivers may be the server's reaction to a newer action.
    const resumeReader = () => resume(asker.origin === newest() ? asker : untraced());
    return nativeThen.call(
      promise,
      (chunk) => {
        resumeReader();
        if (answer.isStream) emit("net.stream", () => describeChunk(answer.url, chunk));
        return chunk;
      },
      (error) => {
        resumeReader();
        throw error;
      },
    );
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
    return carry(
      Reflect.apply(native, self, args),
      call.cause,
      (response) => guard(() => record(response, call, signal)),
      (error) => guard(() => call.finish(failure(error, signal))),
    );
  });
  tapStreamReads(scope);
}
