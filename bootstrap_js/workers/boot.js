// Starts Pyodide with the probe in it: from the memory snapshot, or plainly where there is none.

import { unpack } from "./sparse.js";

/** `loadPyodide` hangs, rather than fails, where WebAssembly is refused. */
const DEADLINE_MS = 60000;

/**
 * @typedef {object} Probe reticle_probe.entry
 * @property {(host: string, welcome: string) => Promise<void> | undefined} install_plugins
 * @property {(host: string) => (from: string, text: string) => string} receiver
 */
/** @typedef {() => Promise<{loadPyodide: (options: any) => Promise<any>, createPyodideModule?: unknown}>} Loader */

/** @type {Promise<Probe> | null} */
let booting = null;

/** @param {string} runtime @param {Loader} loader @returns {Promise<Probe>} */
async function load(runtime, loader) {
  const [{ loadPyodide, createPyodideModule }, snapshot] = await Promise.all([loader(), fetch(`${runtime}snapshot.bin`)]);
  const pyodide = await loadPyodide({ indexURL: runtime, createPyodideModule, _loadSnapshot: snapshot.ok ? snapshot.arrayBuffer().then(unpack) : undefined });
  if (!snapshot.ok) pyodide.unpackArchive(await (await fetch(`${runtime}probe.zip`)).arrayBuffer(), "wheel");
  return pyodide.pyimport("reticle_probe.entry");
}

/** Once, unless it fails. @param {string} runtime the folder's URL @param {Loader} loader @returns {Promise<Probe>} */
export function bootProbe(runtime, loader) {
  booting ??= new Promise((resolve, reject) => {
    setTimeout(() => reject(new Error("Pyodide did not start")), DEADLINE_MS);
    load(runtime, loader).then(resolve, reject);
  }).catch((error) => {
    booting = null;
    throw error;
  });
  return booting;
}
