// Starts Pyodide with the probe in it: from the memory snapshot, or plainly where there is none.

/** `loadPyodide` hangs, rather than fails, where WebAssembly is refused. */
const DEADLINE_MS = 60000;

/** @typedef {(from: string, text: string) => string} Probe */

/** @param {string} url */
async function download(url) {
  const response = await fetch(url);
  return response.ok ? response.arrayBuffer() : undefined;
}

/** @param {string} runtime @returns {Promise<Probe>} */
async function load(runtime) {
  const [{ loadPyodide }, snapshot] = await Promise.all([import(`${runtime}pyodide.mjs`), download(`${runtime}snapshot.bin`)]);
  const pyodide = await loadPyodide({ indexURL: runtime, _loadSnapshot: snapshot });
  if (!snapshot) pyodide.unpackArchive(await download(`${runtime}probe.zip`), "wheel");
  return pyodide.runPython("from reticle_probe.relay import Relay\nRelay().receive");
}

/** @param {string} runtime the folder's URL @returns {Promise<Probe>} */
export function bootProbe(runtime) {
  return new Promise((resolve, reject) => {
    setTimeout(() => reject(new Error("Pyodide did not start")), DEADLINE_MS);
    load(runtime).then(resolve, reject);
  });
}
