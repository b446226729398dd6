// Puts the bootstrap's tag into a page as it streams.

import { quietly, wrap } from "../patching.js";
import { findPlace } from "./html.js";
import { PolicyAdditions } from "./policy.js";
import { ROUTE } from "./site.js";

const REPORT_HEADER = "X-Reticle";
const POLICY_HEADERS = ["content-security-policy", "content-security-policy-report-only"];
/** Kept from the app, so that a page comes whole and plain, and never from a stale cache. */
const HIDDEN_HEADERS = ["accept-encoding", "if-none-match", "if-modified-since"];
const PARTIAL_PAGE = ["hx-request", "turbo-frame", "x-requested-with", "x-pjax", "x-up-version"];
const MAX_HELD_BYTES = 65_536;

/** @typedef {import("node:http").IncomingMessage} Request */
/** @typedef {import("node:http").ServerResponse} Response */

/** A frame counts as one. @param {Request} request */
export function asksForDocument({ headers }) {
  const stated = headers["sec-fetch-dest"];
  if (stated === "iframe" || stated === "frame" || headers["sec-fetch-mode"] === "navigate") return true;
  if (PARTIAL_PAGE.some((name) => name in headers)) return false;
  return stated ? stated === "document" : Boolean(headers.accept?.startsWith("text/html"));
}

/** @param {Request} request @param {string[]} names */
export function hideHeaders(request, names) {
  for (const name of names) delete request.headers[name];
  request.rawHeaders = request.rawHeaders.filter((_, at, raw) => !names.includes(raw[at - (at % 2)].toLowerCase()));
}

export class Injection {
  /** @param {Request} request @param {Response} response @param {string} origin */
  constructor(request, response, origin) {
    this.response = response;
    this.origin = origin;
    /** Still to be put in. @type {Buffer | undefined} */
    this.tag = undefined;
    this.held = Buffer.alloc(0);
    if (request.method === "GET") hideHeaders(request, HIDDEN_HEADERS);
    for (const method of ["write", "end"]) wrap(response, method, (original, self, args) => Reflect.apply(original, self, rewriteQuietly(this, args, method === "end") ?? args));
  }

  /** The headers go out before the body is seen, so the tag is promised here. @param {number} status */
  changeHeaders(status) {
    const { response } = this;
    const header = (/** @type {string} */ name) => String(response.getHeader(name) ?? "").toLowerCase();
    const hasBody = ![204, 205, 206, 304].includes(status) && !header("location") && header("content-length") !== "0";
    if (!header("content-type").startsWith("text/html") || !hasBody || header("content-disposition").startsWith("attachment") || header(REPORT_HEADER)) return;
    const loosening = new PolicyAdditions(this.origin + ROUTE);
    const loosen = (/** @type {unknown} */ value) => String(value).split(",").map((each) => loosening.loosen(each)).join(",");
    const policies = POLICY_HEADERS.filter(header).map((name) => ({ name, values: [response.getHeader(name)].flat().map(loosen) }));
    const isPlain = /^(identity)?$/.test(header("content-encoding")) && !header("content-type").includes("utf-16");
    const obstacle = isPlain ? loosening.obstacle : "the page is compressed or UTF-16";
    response.setHeader(REPORT_HEADER, obstacle ? `not injected: ${obstacle}` : ["injected", ...loosening.changes].join("; "));
    if (obstacle) return;
    const note = loosening.changes.length ? ` data-note="the content policy was changed for the probe: ${loosening.changes.join(", ")}"` : "";
    this.tag = Buffer.from(`<script src="${ROUTE}bootstrap.js"${loosening.nonce && ` nonce="${loosening.nonce}"`}${note}></script>`);
    for (const { name, values } of policies) response.setHeader(name, values);
    // With no validator, no browser can go on using this body once the agent is gone.
    for (const name of ["etag", "last-modified"]) response.removeHeader(name);
    if (header("content-length")) response.setHeader("Content-Length", Number(header("content-length")) + this.tag.length);
    // Node and Hono keep the length of a whole body here, for a header that they add later.
    else Object.assign(response, { _contentLength: null });
  }

  /** The arguments to pass on, if they are others. @param {any[]} args of `write` or `end` @param {boolean} isLast */
  rewrite(args, isLast) {
    const { response } = this;
    if (!response.headersSent && /^text\/html/i.test(String(response.getHeader("content-type")))) response.writeHead(response.statusCode);
    if (!this.tag) return undefined;
    const [piece, encoding] = args.filter((each) => typeof each !== "function");
    const start = Buffer.concat([this.held, typeof piece === "string" ? Buffer.from(piece, encoding ?? undefined) : (piece ?? Buffer.alloc(0))]);
    const place = findPlace(start.toString("latin1", 0, MAX_HELD_BYTES), isLast || start.length >= MAX_HELD_BYTES);
    const callbacks = args.filter((each) => typeof each === "function");
    this.held = place === undefined ? start : Buffer.alloc(0);
    if (place === undefined) return ["", ...callbacks];
    const whole = Buffer.concat([start.subarray(0, place), this.tag, start.subarray(place)]);
    this.tag = undefined;
    return [whole, ...callbacks];
  }
}

const rewriteQuietly = quietly("requests", (/** @type {Injection} */ injection, /** @type {any[]} */ args, /** @type {boolean} */ isLast) => injection.rewrite(args, isLast));
