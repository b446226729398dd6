// One request that a unit sends.

import { MAX_BODY } from "../../protocol.js";
import { callers, spell } from "../code/places.js";
import { isLoopback } from "../http/site.js";
import { wallMs } from "../setup.js";
import { current, noteUntraced } from "../unit.js";

const READS = /^(GET|HEAD|OPTIONS)$/;
/** What a dev server asks for itself. */
const HOUSEKEEPING = /^(registry\.[\w.]+|telemetry\.[\w.]+|fonts\.(googleapis|gstatic)\.com|checkpoint\.prisma\.io)$/;

/** The start of a body, as it passes. */
export class Body {
  constructor() {
    /** @type {Buffer[]} */
    this.pieces = [];
    this.size = 0;
  }

  /** @param {unknown} piece */
  add(piece) {
    if (this.isCut() || !(typeof piece === "string" || piece instanceof Uint8Array)) return;
    this.pieces.push(Buffer.from(piece.slice(0, MAX_BODY + 1)));
    this.size += this.pieces[this.pieces.length - 1].length;
  }

  isCut() {
    return this.size > MAX_BODY;
  }

  bytes() {
    return Buffer.concat(this.pieces).subarray(0, MAX_BODY);
  }
}

export class Outgoing {
  /** @param {import("../unit.js").Unit} unit @param {string} method @param {URL} url @param {string | null} source */
  constructor(unit, method, url, source) {
    this.unit = unit;
    /** @type {Server.Call & {at: number}} */
    this.call = { method, url: url.origin + (url.pathname + url.search).slice(0, 8000), at: wallMs(), source };
    this.isPassedOn = !source && !READS.test(method) && isLoopback(url.hostname);
    this.release = unit.hold();
    unit.add("calls", "call", this.call);
  }

  /** Undefined for one that is not the app's. @param {string} method @param {URL} url */
  static begin(method, url, places = current() ? callers() : []) {
    const unit = current();
    if (!/^https?:$/.test(url.protocol) || (!places.length && HOUSEKEEPING.test(url.hostname))) return undefined;
    if (!unit && !READS.test(method)) noteUntraced(`a call to ${url.host}`, "call");
    return unit && new Outgoing(unit, method, url, spell(places[0]));
  }

  /** @param {Body} body */
  sent(body) {
    Object.assign(this.call, { requestBody: body.bytes().toString(), requestCut: body.isCut() });
  }

  /** @param {number} status @param {(name: string) => string | null} header */
  answered(status, header) {
    const { call } = this;
    Object.assign(call, { status, ms: wallMs() - call.at, contentType: header("content-type"), serverTiming: header("server-timing") });
    // A dev server's proxy does none of the work itself.
    if (this.isPassedOn && !call.serverTiming?.includes("reticle")) this.unit.blindTo(`the request was passed on to ${new URL(call.url).host}, which is not watched`, "any");
    this.unit.changed();
  }

  /** @param {Buffer} bytes @param {boolean} isCut */
  received(bytes, isCut) {
    Object.assign(this.call, { responseBody: bytes.toString(), responseCut: isCut });
    this.unit.changed();
    this.release();
  }

  /** @param {any} error */
  failed(error) {
    Object.assign(this.call, { error: String(error?.cause?.code ?? (typeof error?.code === "string" ? error.code : (error?.name ?? "Error"))), ms: wallMs() - this.call.at });
    this.unit.changed();
    this.release();
  }
}

/** Whether a body is worth waiting for. A stream of events may never end. @param {string | null | undefined} contentType */
export const isText = (contentType) => /json|xml|^text\/(?!event-stream|x-component)|urlencoded/.test(contentType ?? "") && !/ndjson|jsonl/.test(contentType ?? "");
