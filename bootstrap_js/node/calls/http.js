// `http.request` and `https.request`, and so axios, got, node-fetch and most services' own libraries.

import http from "node:http";
import https from "node:https";
import { brotliDecompressSync, unzipSync } from "node:zlib";
import { MAX_BODY } from "../../protocol.js";
import { before, quietly, wrap } from "../patching.js";
import { context } from "../unit.js";
import { Body, isText, Outgoing } from "./outgoing.js";

/** @param {Outgoing} outgoing @param {Body} body @param {string} [encoding] */
function noteBody(outgoing, body, encoding = "identity") {
  try {
    const bytes = encoding === "identity" ? body.bytes() : (encoding === "br" ? brotliDecompressSync : unzipSync)(body.bytes(), { maxOutputLength: MAX_BODY });
    outgoing.received(bytes, body.isCut());
  } catch {
    outgoing.received(Buffer.alloc(0), true);
  }
}

/** It is read as it is pushed, since a listener would start the stream. @param {Outgoing} outgoing @param {http.IncomingMessage} response */
function noteAnswer(outgoing, response) {
  outgoing.answered(Number(response.statusCode), (name) => response.headers[name]?.toString() ?? null);
  if (!isText(outgoing.call.contentType)) return outgoing.release();
  const body = new Body();
  before(response, "push", "calls", (_response, [piece]) => {
    body.add(piece);
    if (piece === null || body.isCut()) noteBody(outgoing, body, response.headers["content-encoding"]);
  });
}

/** @param {http.ClientRequest} request @param {any[]} args */
function follow(request, args) {
  const { protocol, host, path, method } = request;
  const port = args.find((each) => each?.port)?.port;
  const address = `${protocol}//${request.getHeader("host") ?? (port ? `${host}:${port}` : host)}`;
  const url = path.startsWith("/") ? address + path : path; // A proxy is asked for the whole address.
  const outgoing = URL.canParse(url) ? Outgoing.begin(method, new URL(url)) : undefined;
  if (!outgoing) return;
  const [body, store] = [new Body(), context.getStore()];
  before(request, "write", "calls", (_request, [piece]) => body.add(piece));
  before(request, "end", "calls", (_request, [piece]) => (body.add(piece), outgoing.sent(body)));
  // The socket is shared, and has no context of its own.
  const inContext = (/** @type {object} */ emitter) => wrap(emitter, "emit", (emit, self, given) => context.run(store, Reflect.apply, emit, self, given));
  before(request, "emit", "calls", (_request, [event, value]) => {
    if (event === "response") {
      inContext(value);
      noteAnswer(outgoing, value);
    } else if (event === "error" && !outgoing.call.status) outgoing.failed(value);
    else if (event === "close" || event === "upgrade") outgoing.release();
  });
  inContext(request);
}

export function watchHttpCalls() {
  const followQuietly = quietly("calls", follow);
  for (const module of [http, https]) {
    wrap(module, "request", (original, self, args) => {
      const request = Reflect.apply(original, self, args);
      followQuietly(request, args);
      return request;
    });
    wrap(module, "get", (_get, _self, args) => Reflect.apply(module.request, module, args).end());
  }
}
