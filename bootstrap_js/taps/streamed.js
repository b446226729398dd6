// An answer that the app reads piece by piece, seen as the app reads it, so that it can still let the connection go.

import { current, nativeThen, newest, resume, untraced } from "../core/cause.js";
import { emit } from "../core/emit.js";
import { later, now } from "../core/natives.js";
import { guarded, wrap } from "../core/patch.js";
import { textFrame } from "./request.js";

const { after, guard } = guarded("fetch");

/** Pieces that come faster than this are reported together, which keeps them within the budget. */
const GATHER_MS = 10;
const { getReader } = ReadableStream.prototype;
const { read, cancel } = ReadableStreamDefaultReader.prototype;

/** @typedef {{cause: Cause, limit: number, request: {id: string, url: string}}} Call */

class Answer {
  isPiecewise = false;
  /** @type {() => unknown} */
  onPiecewise = () => {};
  /** @type {"undecided" | "stream" | "done"} */
  state = "undecided";
  hasEnded = false;
  unsent = "";
  sentAt = 0;
  decoder = new TextDecoder();

  /** @param {Call} call */
  constructor(call) {
    this.call = call;
  }

  /** @param {Wire.Stream["direction"]} direction @param {string} [text] @param {Cause} [cause] */
  report(direction, text, cause) {
    const { request, limit } = this.call;
    emit("net.stream", { transport: "fetch", direction, url: request.url, lineId: request.id, ...(text ? textFrame(text, limit) : {}) }, cause);
  }

  /** @param {Cause} [cause] */
  flush(cause) {
    if (this.state !== "stream") return;
    if (this.unsent) this.report("in", this.unsent, cause);
    this.unsent = "";
    this.sentAt = now();
    if (!this.hasEnded) return;
    this.report("close", undefined, cause);
    this.forget();
  }

  becomeStream() {
    this.state = "stream";
    this.report("open", undefined, this.call.cause);
    this.flush(this.call.cause);
    this.sentAt = 0;
  }

  forget() {
    this.state = "done";
    this.unsent = "";
  }

  /** @param {string} lastText */
  close(lastText = "") {
    this.unsent += lastText;
    this.hasEnded = true;
    this.flush(lastText ? this.call.cause : undefined);
  }

  /** @param {ReadableStreamReadResult<any>} chunk */
  take({ done, value }) {
    if (done) return this.close();
    if (this.state === "done" || !ArrayBuffer.isView(value) || this.unsent.length > this.call.limit) return;
    const isGathering = Boolean(this.unsent);
    this.unsent += this.decoder.decode(/** @type {Uint8Array} */ (value), { stream: true });
    if (now() - this.sentAt >= GATHER_MS) return this.flush();
    const cause = current();
    if (!isGathering) later(() => this.flush(cause), GATHER_MS);
  }
}

/** @type {WeakMap<object, Answer>} By response, and by its body and that body's reader. */
const answers = new WeakMap();
/** @type {WeakSet<object>} Streams and readers further down a pipe from an answer. */
const downstream = new WeakSet();

/** @param {Response} response @param {Call} call */
export function follow(response, call) {
  const answer = new Answer(call);
  answers.set(response, answer);
  return answer;
}

/** @param {Promise<ReadableStreamReadResult<any>>} reading @param {Answer | undefined} answer @param {() => void} first */
const watched = (reading, answer, first) =>
  nativeThen.call(
    reading,
    (chunk) => {
      first();
      guard(() => answer?.take(chunk));
      return chunk;
    },
    (error) => {
      first();
      guard(() => answer?.close());
      throw error;
    },
  );

/** A pipe reads out of any tap's sight, so it is given a stream that passes each piece on. @param {ReadableStream} stream @param {Answer} answer */
function relayed(stream, answer) {
  const reader = getReader.call(stream);
  /** @type {UnderlyingDefaultSource} */
  const source = {
    pull(out) {
      const passOn = (/** @type {any} */ chunk) => (chunk.done ? out.close() : out.enqueue(chunk.value));
      return /** @type {Promise<void>} */ (nativeThen.call(watched(read.call(reader), answer, () => {}), passOn));
    },
    cancel(reason) {
      answer.close();
      return cancel.call(reader, reason);
    },
  };
  return new ReadableStream(source, { highWaterMark: 0 });
}

/** @param {Scope} scope */
export function tapStreamReads(scope) {
  const [streams, readers] = [scope.ReadableStream.prototype, scope.ReadableStreamDefaultReader.prototype];
  /** @param {object} made @param {object} from */
  const inherit = (made, from) => {
    const answer = answers.get(from);
    if (made && answer) answers.set(made, answer);
    else if (made && downstream.has(from)) downstream.add(made);
  };
  /** @param {object} stream */
  const beginReading = (stream) => {
    const answer = answers.get(stream);
    if (!answer || answer.isPiecewise) return;
    answer.isPiecewise = true;
    answer.onPiecewise();
  };
  after(scope.Response.prototype, "body", inherit, "get");
  after(streams, "getReader", (reader, stream, [options]) => {
    if (options?.mode) return;
    inherit(reader, stream);
    beginReading(stream);
  });
  for (const owner of [streams, readers]) {
    after(owner, "cancel", (_result, self) => {
      beginReading(self);
      answers.get(self)?.close();
    });
  }
  for (const name of ["pipeThrough", "pipeTo", "tee", "values", Symbol.asyncIterator]) {
    wrap(streams, name, (native, stream, args) => {
      const answer = stream.locked ? undefined : answers.get(stream);
      if (answer) beginReading(stream);
      const made = Reflect.apply(native, answer ? relayed(stream, answer) : stream, args);
      if (name === "pipeThrough" && (answer || downstream.has(stream))) downstream.add(made);
      return made;
    });
  }
  wrap(readers, "read", (native, reader, args) => {
    const reading = Reflect.apply(native, reader, args);
    if (!answers.has(reader) && !downstream.has(reader)) return reading;
    const asker = current();
    // What an older stream delivers may be the server's reaction to a newer action.
    return watched(reading, answers.get(reader), () => resume(asker.origin === newest() ? asker : untraced()));
  });
}
