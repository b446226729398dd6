// Carries causes through promise callbacks and the browser APIs that libraries await.

import { carry, current, enter, known, newest, tagEvents, untraced } from "../core/cause.js";
import { after, wrap } from "../core/patch.js";
import { begin } from "../core/work.js";
import { unmute } from "./errors.js";
import { isPoll } from "./timers.js";

const BODY_READS = ["arrayBuffer", "blob", "bytes", "formData", "json", "text"];
const AWAITED = {
  Response: BODY_READS,
  Request: BODY_READS,
  Blob: ["arrayBuffer", "bytes", "text"],
  CookieStore: ["get", "getAll", "set", "delete"],
  CacheStorage: ["open", "match", "has", "keys", "delete"],
  Cache: ["match", "matchAll", "add", "addAll", "put", "keys", "delete"],
  Clipboard: ["read", "readText", "write", "writeText"],
  SubtleCrypto: ["digest", "encrypt", "decrypt", "sign", "verify", "importKey", "exportKey", "generateKey", "deriveKey", "deriveBits"],
  HTMLImageElement: ["decode"],
  Permissions: ["query"],
  StorageManager: ["getDirectory", "estimate"],
  FileSystemDirectoryHandle: ["getFileHandle", "getDirectoryHandle", "removeEntry"],
  FileSystemFileHandle: ["getFile", "createWritable"],
  FileSystemWritableFileStream: ["write"],
  Scheduler: ["yield"],
};
/** Interface, then the method whose last function argument the browser calls later. */
const CALLS_BACK = {
  Scheduler: "postTask",
  LockManager: "request",
  Document: "startViewTransition",
  HTMLCanvasElement: "toBlob",
};

/**
 * A callback belongs to whoever settles its promise (a dialog's "OK" button, say), except where
 * an action and a poll share a queue: then each keeps its own, and what follows is untraced.
 * @param {unknown} callback @param {Cause} registrar
 */
function keepingCause(callback, registrar) {
  if (typeof callback !== "function") return callback;
  return (/** @type {unknown} */ value) => {
    const settler = known();
    if (!settler) {
      if (registrar.origin === newest()) enter(registrar);
      return callback(value);
    }
    const shared =
      settler.origin !== registrar.origin &&
      (registrar.origin === newest() || (isPoll(registrar) && settler.origin === newest()));
    if (!shared) return callback(value);
    enter(registrar);
    try {
      return callback(value);
    } finally {
      enter(untraced());
    }
  };
}

/** @type {import("../core/patch.js").Around} */
function awaited(native, self, args) {
  const promise = Reflect.apply(native, self, args);
  const cause = current();
  const done = begin(cause, "task");
  return carry(promise, cause, done, (error) => {
    done();
    throw unmute(error);
  });
}

/** @type {import("../core/patch.js").Around} */
function callsBack(native, self, args) {
  const index = args.findLastIndex((arg) => typeof arg === "function");
  if (index < 0) return Reflect.apply(native, self, args);
  const cause = current();
  const done = begin(cause, "task", 0, 1000);
  const run = (/** @type {unknown[]} */ ...values) => {
    done();
    enter(cause);
    return args[index](...values);
  };
  return Reflect.apply(native, self, args.with(index, run));
}

/** @param {Scope} scope */
export function tapPromises(scope) {
  wrap(scope.Promise.prototype, "then", (native, self, args) => {
    const registrar = known();
    return Reflect.apply(native, self, registrar ? args.map((arg) => keepingCause(arg, registrar)) : args);
  });
  for (const [type, methods] of Object.entries(AWAITED)) {
    for (const method of methods) wrap(scope[type]?.prototype, method, awaited);
  }
  wrap(scope, "createImageBitmap", awaited);
  for (const [type, method] of Object.entries(CALLS_BACK)) wrap(scope[type]?.prototype, method, callsBack);

  /** @type {WeakMap<FileReader, Cause>} */
  const readers = new WeakMap();
  for (const method of ["readAsText", "readAsDataURL", "readAsArrayBuffer"]) {
    after(scope.FileReader.prototype, method, (_result, reader) => {
      if (!readers.has(reader)) tagEvents(reader, ["load", "error", "loadend"], () => readers.get(reader) ?? untraced());
      readers.set(reader, current());
      reader.addEventListener("loadend", begin(current(), "task"), { once: true });
    });
  }
}
