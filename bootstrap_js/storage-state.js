// Saves and restores an origin's localStorage and IndexedDB, in the format of Playwright's storage state.

/** @type {Record<string, any>} */
const TYPED_ARRAYS = {
  i8: Int8Array, ui8: Uint8Array, ui8c: Uint8ClampedArray, i16: Int16Array, ui16: Uint16Array, i32: Int32Array,
  ui32: Uint32Array, f32: Float32Array, f64: Float64Array, bi64: BigInt64Array, bui64: BigUint64Array,
};
/** @type {Record<string, unknown>} */
const CONSTANTS = { undefined: undefined, null: null, NaN: NaN, Infinity: Infinity, "-Infinity": -Infinity, "-0": -0 };

/** @param {Uint8Array} bytes */
const toBase64 = (bytes) => btoa(Array.from(bytes, (byte) => String.fromCharCode(byte)).join(""));
/** @param {string} text */
const fromBase64 = (text) => Uint8Array.from(atob(text), (letter) => letter.charCodeAt(0)).buffer;

/** @param {any} value @param {Map<object, number>} seen @returns {unknown} */
function encode(value, seen = new Map()) {
  const constant = Object.keys(CONSTANTS).find((name) => Object.is(CONSTANTS[name], value));
  if (constant) return { v: constant };
  if (typeof value === "bigint") return { bi: String(value) };
  if (typeof value !== "object") return value;
  if (value instanceof Date) return { d: value.toJSON() };
  if (value instanceof RegExp) return { r: { p: value.source, f: value.flags } };
  if (value instanceof Error) return { e: { n: value.name, m: value.message, s: value.stack } };
  if (value instanceof ArrayBuffer) return { ab: { b: toBase64(new Uint8Array(value)) } };
  const kind = Object.keys(TYPED_ARRAYS).find((name) => value instanceof TYPED_ARRAYS[name]);
  if (kind) return { ta: { b: toBase64(new Uint8Array(value.buffer, value.byteOffset, value.byteLength)), k: kind } };
  if (seen.has(value)) return { ref: seen.get(value) };
  seen.set(value, seen.size + 1);
  const inner = (/** @type {unknown} */ item) => encode(item, seen);
  if (value instanceof Map) return ["m", ...[...value].flatMap((pair) => pair.map(inner))];
  if (value instanceof Set || Array.isArray(value)) return [value instanceof Set ? "s" : "a", ...Array.from(value, inner)];
  return ["o", ...Object.entries(value).flatMap(([name, item]) => [name, inner(item)])];
}

/** @param {any[]} tagged @param {unknown[]} made */
function decodeCollection([tag, ...items], made) {
  /** @type {any} */
  const whole = { a: [], s: new Set(), m: new Map() }[/** @type {string} */ (tag)] ?? {};
  made.push(whole);
  const values = items.map((item) => decode(item, made));
  values.forEach((value, index) => {
    if (tag === "a") whole.push(value);
    else if (tag === "s") whole.add(value);
    else if (index % 2 && tag === "m") whole.set(values[index - 1], value);
    else if (index % 2) Object.defineProperty(whole, String(values[index - 1]), { value, enumerable: true, configurable: true });
  });
  return whole;
}

/** @param {any} saved @param {unknown[]} made @returns {unknown} */
function decode(saved, made = []) {
  if (typeof saved !== "object" || saved === null) return saved;
  if (Array.isArray(saved)) return decodeCollection(saved, made);
  // Earlier releases of Playwright write lists and objects so.
  if ("a" in saved) return decodeCollection(["a", ...saved.a], made);
  if ("o" in saved) return decodeCollection(["o", ...saved.o.flatMap((/** @type {any} */ pair) => [pair.k, pair.v])], made);
  if ("ref" in saved) return made[saved.ref - 1];
  if ("d" in saved) return new Date(saved.d ?? NaN);
  if ("bi" in saved) return BigInt(saved.bi);
  if ("r" in saved) return new RegExp(saved.r.p, saved.r.f);
  if ("e" in saved) return Object.assign(new Error(saved.e.m), { name: saved.e.n, stack: saved.e.s });
  if ("ab" in saved) return fromBase64(saved.ab.b);
  if ("ta" in saved) return new TYPED_ARRAYS[saved.ta.k](fromBase64(saved.ta.b));
  return CONSTANTS[saved.v];
}

/** @template T @param {IDBRequest<T>} request @returns {Promise<T>} */
const resultOf = (request) =>
  new Promise((resolve, reject) => {
    request.addEventListener("success", () => resolve(request.result));
    request.addEventListener("error", () => reject(request.error));
  });

/** @param {IDBObjectStore | IDBIndex} keyed */
const keyPathOf = ({ keyPath }) => (Array.isArray(keyPath) ? { keyPathArray: keyPath } : keyPath === null ? {} : { keyPath });

/** @param {IDBObjectStore} store */
async function collectStore(store) {
  const indexes = [...store.indexNames].map((name) => {
    const index = store.index(name);
    return { name, unique: index.unique, multiEntry: index.multiEntry, ...keyPathOf(index) };
  });
  const [keys, values] = await Promise.all([resultOf(store.getAllKeys()), resultOf(store.getAll())]);
  const records = values.map((value, index) => ({ valueEncoded: encode(value), ...(store.keyPath === null && { keyEncoded: encode(keys[index]) }) }));
  return { name: store.name, autoIncrement: store.autoIncrement, ...keyPathOf(store), indexes, records };
}

/** @param {IDBDatabaseInfo} info */
async function collectDatabase({ name = "", version }) {
  const database = await resultOf(indexedDB.open(name));
  try {
    const stores = [...database.objectStoreNames].map((store) => database.transaction(store).objectStore(store));
    return { name, version, stores: await Promise.all(stores.map(collectStore)) };
  } finally {
    database.close();
  }
}

export async function collect() {
  return {
    origin,
    localStorage: Object.keys(localStorage).map((name) => ({ name, value: localStorage.getItem(name) })),
    indexedDB: await Promise.all((await indexedDB.databases()).map(collectDatabase)),
  };
}

/** The upgrade's transaction fills the stores too, so the database opens only once it is whole. @param {any} saved */
async function restoreDatabase({ name, version, stores }) {
  const opening = indexedDB.open(name, version);
  opening.addEventListener("upgradeneeded", () => {
    for (const saved of stores) {
      const store = opening.result.createObjectStore(saved.name, { autoIncrement: saved.autoIncrement, keyPath: saved.keyPathArray ?? saved.keyPath });
      for (const index of saved.indexes) store.createIndex(index.name, index.keyPathArray ?? index.keyPath, index);
      for (const record of saved.records) {
        store.add("value" in record ? record.value : decode(record.valueEncoded), "key" in record ? record.key : decode(record.keyEncoded));
      }
    }
  });
  (await resultOf(opening)).close();
}

/** @param {{localStorage?: {name: string, value: string}[], indexedDB?: unknown[]}} saved */
export async function restore(saved) {
  for (const { name, value } of saved.localStorage ?? []) localStorage.setItem(name, value);
  await Promise.all((saved.indexedDB ?? []).map(restoreDatabase));
}
