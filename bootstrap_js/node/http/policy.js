// The least change to a content policy that lets the bootstrap and its worker load.

import { randomBytes } from "node:crypto";

const FOR_SCRIPTS = ["script-src-elem", "script-src", "default-src"];
const FOR_WORKERS = ["worker-src", "child-src", "script-src", "default-src"];

/** @typedef {Map<string, string[]>} Policy */

/** @param {string[]} sources @param {string[]} wanted */
const hasAny = (sources, ...wanted) => sources.some((each) => wanted.includes(each.toLowerCase()));

export class PolicyAdditions {
  /** @param {string} base the address of Reticle's files */
  constructor(base) {
    this.base = base;
    this.nonce = "";
    this.obstacle = "";
    /** @type {string[]} */
    this.changes = [];
  }

  /** @param {Policy} policy @param {string} directive @param {string[]} inherited @param {string} source */
  add(policy, directive, inherited, source) {
    policy.set(directive, [...inherited.filter((each) => each.toLowerCase() !== "'none'"), source]);
    this.changes.push(`${directive} allows ${source.startsWith("'nonce") ? "a nonce" : source}`);
  }

  /** A policy cannot name an IPv6 address. @param {string} name */
  source(name) {
    return this.base.includes("[") ? "'self'" : this.base + name;
  }

  /** @param {Policy} policy */
  allowWorker(policy) {
    const sources = FOR_WORKERS.map((name) => policy.get(name)).find(Boolean);
    if (!sources || hasAny(sources, "*", "'self'", "'strict-dynamic'")) return;
    this.add(policy, "worker-src", sources.filter((each) => !/^'(nonce-|sha|unsafe-|wasm-)/.test(each)), this.source("worker.js"));
  }

  /** @param {Policy} policy */
  allowScript(policy) {
    const name = FOR_SCRIPTS.find((each) => policy.has(each));
    if (!name) return;
    const sources = policy.get(name) ?? [];
    const nonces = sources.flatMap((each) => /^'nonce-([\w+/=-]+)'$/.exec(each)?.[1] ?? []);
    const isStrict = hasAny(sources, "'strict-dynamic'");
    this.nonce ||= nonces[0] ?? "";
    if (nonces.includes(this.nonce) || (hasAny(sources, "*", "'self'") && !isStrict)) return;
    // A new nonce would switch off 'unsafe-inline', so it is the last resort.
    if (isStrict) this.nonce ||= randomBytes(16).toString("hex");
    this.add(policy, name === "default-src" ? "script-src" : name, sources, isStrict ? `'nonce-${this.nonce}'` : this.source("bootstrap.js"));
  }

  /** @param {string} text one policy */
  loosen(text) {
    const directives = text.split(";").map((each) => each.trim().split(/\s+/)).filter(([name]) => name);
    /** @type {Policy} */
    const policy = new Map();
    for (const [name, ...sources] of directives) if (!policy.has(name.toLowerCase())) policy.set(name.toLowerCase(), sources);
    const [before, sandbox, types] = [this.changes.length, policy.get("sandbox"), policy.get("trusted-types")];
    if (sandbox && !(hasAny(sandbox, "allow-scripts") && hasAny(sandbox, "allow-same-origin"))) this.obstacle = "the content policy's sandbox directive forbids the probe";
    this.allowWorker(policy);
    this.allowScript(policy);
    if (types && !hasAny(types, "*", "reticle")) this.add(policy, "trusted-types", types, "reticle");
    return this.changes.length === before ? text : [...policy].map(([name, sources]) => [name, ...sources].join(" ")).join("; ");
  }
}
