// Work that the app hands to the browser. Unless it is listed here, an action that awaits it looks finished.

import { carry, current, enter, lead, tagEvents, untraced } from "../core/cause.js";
import { guarded, wrap } from "../core/patch.js";
import { kindOf } from "../core/serialize.js";
import { begin } from "../core/work.js";
import { unmute } from "./errors.js";

const { after, afterNew } = guarded("awaited");

/** @typedef {import("../core/patch.js").Around} Around */

const BODY_READS = ["arrayBuffer", "blob", "bytes", "formData", "json", "text"];
const READER_EVENTS = ["loadstart", "progress", "load", "error", "abort", "loadend"];
/** Methods that return a promise, by interface. */
const PROMISING = {
  Request: BODY_READS,
  Response: BODY_READS,
  Blob: ["arrayBuffer", "bytes", "text"],
  CookieStore: ["get", "getAll", "set", "delete"],
  CacheStorage: ["open", "match", "has", "keys", "delete"],
  Cache: ["match", "matchAll", "add", "addAll", "put", "keys", "delete"],
  Clipboard: ["read", "readText", "write", "writeText"],
  ClipboardItem: ["getType"],
  SubtleCrypto: ["digest", "encrypt", "decrypt", "sign", "verify", "importKey", "exportKey", "generateKey", "deriveKey", "deriveBits", "wrapKey", "unwrapKey"],
  HTMLImageElement: ["decode"],
  OffscreenCanvas: ["convertToBlob"],
  FontFaceSet: ["load"],
  CSSStyleSheet: ["replace"],
  BaseAudioContext: ["decodeAudioData"],
  OfflineAudioContext: ["startRendering"],
  Permissions: ["query"],
  IDBFactory: ["databases"],
  LockManager: ["query"],
  StorageManager: ["getDirectory", "estimate", "persisted", "persist"],
  FileSystemHandle: ["isSameEntry"],
  FileSystemDirectoryHandle: ["getFileHandle", "getDirectoryHandle", "removeEntry", "resolve"],
  FileSystemFileHandle: ["getFile", "createWritable"],
  FileSystemWritableFileStream: ["write", "seek", "truncate"],
  ServiceWorkerContainer: ["getRegistration", "getRegistrations", "register"],
  PushManager: ["getSubscription", "permissionState", "subscribe"],
  Worklet: ["addModule"],
  Scheduler: ["yield"],
  CredentialsContainer: ["create", "get", "store"],
  Navigator: ["share"],
  MediaDevices: ["enumerateDevices", "getUserMedia", "getDisplayMedia"],
  HTMLMediaElement: ["play"],
  AudioContext: ["resume", "suspend", "close"],
  Element: ["requestFullscreen"],
  Document: ["exitFullscreen"],
  ServiceWorkerRegistration: ["update", "unregister", "showNotification"],
  PushSubscription: ["unsubscribe"],
  WakeLock: ["request"],
};

/** Interface, then the method whose function arguments the browser calls later. */
const CALLS_BACK = {
  Scheduler: "postTask",
  LockManager: "request",
  Document: "startViewTransition",
  HTMLCanvasElement: "toBlob",
  Geolocation: "getCurrentPosition",
};

/** @param {string} api @returns {Around} */
const awaited = (api) => (native, self, args) => {
  const promise = Reflect.apply(native, self, args);
  const cause = current();
  const done = begin(cause, "api", 0, { api });
  return carry(promise, cause, done, (error) => {
    done();
    throw unmute(error);
  });
};
/** @param {string} api @returns {Around} */
const callsBack = (api) => (native, self, args) => {
  if (!args.some((arg) => typeof arg === "function")) return Reflect.apply(native, self, args);
  const cause = current();
  const done = begin(cause, "api", 0, { api });
  const keepingCause = (/** @type {Function} */ callback) => (/** @type {unknown[]} */ ...values) => {
    done();
    enter(cause);
    return callback(...values);
  };
  try {
    return Reflect.apply(native, self, args.map((arg) => (typeof arg === "function" ? keepingCause(arg) : arg)));
  } catch (error) {
    done();
    throw error;
  }
};

/** Only streams that the browser feeds or drains: the app's own move when its code runs, which is traced. @param {Scope} scope */
function tapBrowserStreams(scope) {
  /** @type {WeakMap<object, Around>} By stream, and by the streams, readers and writers made from it. */
  const waits = new WeakMap();
  const waitOf = (/** @type {any} */ stream) => waits.get(stream) ?? (kindOf(stream) === "FileSystemWritableFileStream" ? awaited("FileSystemWritableFileStream.write") : undefined);
  /** @param {object} made @param {object} from */
  const inherit = (made, from) => {
    const wait = waitOf(from);
    if (wait) waits.set(made, wait);
  };
  /** @type {Around} */
  const step = (native, self, args) => (waitOf(self) ?? Reflect.apply)(native, self, args);
  const readable = scope.ReadableStream.prototype;

  after(scope.Blob.prototype, "stream", (stream) => waits.set(stream, awaited("Blob.stream")));
  for (const type of ["CompressionStream", "DecompressionStream"]) {
    for (const end of ["readable", "writable"]) after(scope[type]?.prototype, end, (stream) => waits.set(stream, awaited(`${type}.${end}`)), "get");
  }
  wrap(Object.getPrototypeOf(new scope.ReadableStream().values?.() ?? {}), "next", step);
  for (const method of ["getReader", "pipeThrough", "values", Symbol.asyncIterator]) after(readable, method, inherit);
  after(scope.WritableStream.prototype, "getWriter", inherit);
  wrap(readable, "pipeTo", (native, self, args) => (waitOf(self) ?? waitOf(args[0]) ?? Reflect.apply)(native, self, args));
  wrap(scope.ReadableStreamDefaultReader.prototype, "read", step);
  wrap(scope.WritableStream.prototype, "close", step);
  for (const method of ["write", "close"]) wrap(scope.WritableStreamDefaultWriter.prototype, method, step);
}

/** A face's `load()` and `loaded` are one promise, so a handler on either must handle both. @param {Scope} scope */
function tapFontFaces(scope) {
  /** @type {WeakMap<object, unknown>} */
  const carried = new WeakMap();
  /** @type {Around} */
  const shared = (native, self, args) => {
    const promise = Reflect.apply(native, self, args);
    if (!carried.has(promise)) carried.set(promise, awaited("FontFace.load")(() => promise, self, args));
    return carried.get(promise);
  };
  wrap(scope.FontFace?.prototype, "load", shared);
  wrap(scope.FontFace?.prototype, "loaded", shared, "get");
}

/** @param {Scope} scope */
function tapFileReaders(scope) {
  /** @type {WeakMap<FileReader, Cause>} */
  const readers = new WeakMap();
  // When it is made: its listeners run in the order they were added, capturing or not.
  afterNew(scope, "FileReader", (reader) => tagEvents(reader, READER_EVENTS, () => readers.get(reader) ?? untraced()));
  for (const method of ["readAsText", "readAsDataURL", "readAsArrayBuffer", "readAsBinaryString"]) {
    after(scope.FileReader.prototype, method, (_result, reader) => {
      readers.set(reader, current());
      reader.addEventListener("loadend", begin(current(), "api", 0, { api: `FileReader.${method}` }), { once: true, capture: true });
    });
  }
}

/** @param {Scope} scope */
export function tapAwaited(scope) {
  for (const [type, methods] of Object.entries(PROMISING)) {
    for (const method of methods) wrap(scope[type]?.prototype, method, awaited(`${type}.${method}`));
  }
  wrap(scope, "createImageBitmap", awaited("Window.createImageBitmap"));
  for (const method of ["compile", "compileStreaming", "instantiate", "instantiateStreaming"]) wrap(scope.WebAssembly, method, awaited(`WebAssembly.${method}`));
  wrap(scope.Notification, "requestPermission", awaited("Notification.requestPermission"));
  for (const type of ["FontFaceSet", "ServiceWorkerContainer"]) {
    after(scope[type]?.prototype, "ready", (promise) => lead(promise, current(), begin(current(), "api", 0, { api: `${type}.ready` })), "get");
  }
  for (const [type, method] of Object.entries(CALLS_BACK)) wrap(scope[type]?.prototype, method, callsBack(`${type}.${method}`));
  tapFontFaces(scope);
  tapFileReaders(scope);
  tapBrowserStreams(scope);
}
