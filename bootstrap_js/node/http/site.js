// Whom Reticle serves from within a Node server, and its own routes there. The Vite plugin uses this too.

import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { hostAddress } from "../project.js";

export const ROUTE = "/__reticle/";
const LOOPBACK = /^(localhost|.+\.localhost|(::ffff:)?127(\.\d+){3}|\[?::1\]?)$/i;
const FORWARDING = ["forwarded", "x-forwarded-for", "x-forwarded-host", "x-forwarded-proto", "x-real-ip", "via"];
/** A policy of its own keeps the app's from being stamped on the worker, which would hang it. */
const WORKER_POLICY = "default-src 'none'; script-src 'self' 'wasm-unsafe-eval' http://127.0.0.1:*; connect-src 'self' http://127.0.0.1:* ws://127.0.0.1:*";

/** @typedef {import("node:http").IncomingMessage} Request */

/** @param {string} name */
export const isLoopback = (name) => LOOPBACK.test(name);

/** @param {Request} request */
export const isForwarded = ({ headers }) => FORWARDING.some((name) => name in headers);

export class Site {
  /** @param {string} project @param {string} assets the folder of the built scripts @param {string[]} origins besides loopback */
  constructor(project, assets, origins) {
    this.project = project;
    this.assets = assets;
    this.origins = origins;
    /** @type {Map<string, string | undefined>} */
    this.allowed = new Map();
  }

  /** @param {string} name */
  asset(name) {
    return readFileSync(join(this.assets, name), "utf8").trim();
  }

  /** @param {string} address */
  allowedOrigin(address) {
    if (!this.allowed.has(address)) {
      const url = URL.canParse(address) && !/[@\\?#, ]|\/\/.*\//.test(address) ? new URL(address) : undefined;
      if (this.allowed.size > 256) this.allowed.clear();
      this.allowed.set(address, url && (isLoopback(url.hostname) || this.origins.includes(url.origin)) ? url.origin : undefined);
    }
    return this.allowed.get(address);
  }

  /** Its origin, if its work is reported. That holds behind a dev server's proxy too, if all that it names is local. @param {Request} request */
  followedOrigin(request) {
    const { socket, headers } = request;
    const scheme = "encrypted" in socket ? "https" : "http";
    const origin = isLoopback(socket.remoteAddress ?? "") ? this.allowedOrigin(`${scheme}://${headers[":authority"] ?? headers.host}`) : undefined;
    if (!origin || !isForwarded(request)) return origin;
    const listed = ["x-forwarded-for", "x-real-ip", "x-forwarded-host"].flatMap((name) => headers[name]?.toString().split(",") ?? []);
    const named = [...listed, ...[...String(headers.forwarded).matchAll(/\b(?:for|host)="?([^;,"]*)/gi)].map((found) => found[1])].map((each) => each.trim());
    return named.length && named.every((each) => isLoopback(each) || this.allowedOrigin(`${scheme}://${each}`)) ? origin : undefined;
  }

  /** Its origin, if it may have the probe. @param {Request} request */
  servedOrigin(request) {
    return isForwarded(request) ? undefined : this.followedOrigin(request);
  }

  pageConfig() {
    try {
      if (!process.env.RETICLE_STAGE) writeFileSync(join(this.project, ".reticle", "waiting"), "");
    } catch {
      // No host has ever run here.
    }
    return hostAddress(this.project).page ?? {};
  }

  /** @param {Request} request @param {string} origin @returns {[number, string, string]} */
  answer({ url = "", headers, method }, origin) {
    const name = url.split("?")[0].split(ROUTE).at(-1);
    if ((headers.origin ?? origin) !== origin || /^(cross|same)-site$/.test(String(headers["sec-fetch-site"]))) return [403, "text/plain", "Only the app's own pages may ask.\n"];
    if (method !== "GET" && method !== "HEAD") return [405, "text/plain", "Only GET is answered.\n"];
    if (name === "config") return [200, "application/json", JSON.stringify(this.pageConfig())];
    if (name === "worker.js") return [200, "text/javascript", this.asset(name)];
    if (name !== "bootstrap.js") return [404, "text/plain", "Reticle has no such file.\n"];
    const options = JSON.stringify({ base: ROUTE, via: "middleware", origins: [origin] });
    return [200, "text/javascript", `(()=>{${this.asset(name)};bootstrap.start(${options})})();`];
  }

  /** Says whether the request was one of Reticle's. @param {Request} request @param {import("node:http").ServerResponse} response */
  serve(request, response) {
    const origin = request.url?.startsWith(ROUTE) ? this.servedOrigin(request) : undefined;
    if (!origin) return false;
    const [status, type, body] = this.answer(request, origin);
    const headers = { "Cache-Control": "no-store", "Content-Security-Policy": WORKER_POLICY, "Cross-Origin-Embedder-Policy": "credentialless" };
    response.writeHead(status, { ...headers, "Content-Type": `${type}; charset=utf-8`, "X-Content-Type-Options": "nosniff" }).end(body);
    return true;
  }
}
