// Bundles the page's scripts and makes the probe's memory snapshot. build.py runs it.
// Usage: node bundle.js <output folder> <build hash> <probe wheel> <micropip wheel> <standard library zip>

import { copyFileSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { basename, join } from "node:path";
import { fileURLToPath } from "node:url";
import { build } from "esbuild";
import { loadPyodide } from "pyodide";
import { pack } from "../workers/sparse.js";

const RUNTIME_FILES = ["pyodide.mjs", "pyodide.asm.mjs", "pyodide.asm.wasm", "pyodide-lock.json"];
const RUNTIME_IMPORTS = { pyodide: "./runtime/pyodide.mjs", "pyodide/pyodide.asm.mjs": "./runtime/pyodide.asm.mjs" };
const ON_ONE_LINE = { "template-literal": false };
const FROM_NODE_20 = '"use strict";\nif (parseInt(process.versions.node, 10) < 20) return;';
const [output, hash, probeWheel, micropipWheel, library] = process.argv.slice(2);
const sources = fileURLToPath(new URL("..", import.meta.url));
const runtime = join(output, "runtime");

async function bundleScripts() {
  const common = { absWorkingDir: sources, bundle: true, minify: true, define: { BUILD: JSON.stringify(hash) } };
  // An older Node must be able to parse the agent, to leave it at its first line.
  const forNode = { ...common, minify: false, platform: /** @type {const} */ ("node"), target: "node14.18" };
  await Promise.all([
    build({ ...common, entryPoints: ["main.js"], outfile: join(output, "bootstrap.js"), format: "iife", globalName: "bootstrap" }),
    build({ ...common, entryPoints: ["suite-clock.js"], outfile: join(output, "suite-clock.js"), format: "iife", globalName: "clock" }),
    build({ ...common, entryPoints: ["storage-state.js"], outfile: join(output, "storage-state.js"), format: "iife", globalName: "storageState" }),
    build({ ...common, entryPoints: ["workers/app-worker.js"], outfile: join(output, "app-worker.js"), format: "iife", supported: ON_ONE_LINE }),
    build({ ...common, entryPoints: ["workers/probe-worker.js"], outfile: join(output, "worker.js"), format: "esm" }),
    build({ ...common, entryPoints: ["viewer/main.js"], outfile: join(output, "viewer.js"), format: "iife" }),
    build({ ...common, entryPoints: ["viewer/viewer.css"], outfile: join(output, "viewer.css") }),
    build({ ...forNode, entryPoints: ["node/main.js"], outfile: join(output, "node-agent.cjs"), format: "cjs", banner: { js: FROM_NODE_20 } }),
    build({ ...forNode, entryPoints: ["tools/vite-plugin.js"], outfile: join(output, "vite.mjs"), format: "esm" }),
    ...["page", "bridge"].map((name) => build({ ...common, entryPoints: [`extension/${name}.js`], outfile: join(output, `extension-${name}.js`), format: "iife" })),
    build({ ...common, entryPoints: ["extension/background.js"], outfile: join(output, "extension-background.js"), format: "esm", alias: RUNTIME_IMPORTS, external: ["./runtime/*"] }),
  ]);
  copyFileSync(join(sources, "reticle.d.ts"), join(output, "reticle.d.ts"));
  // The whole folder loads as the extension, so the runtime is shipped once.
  copyFileSync(join(sources, "extension/manifest.json"), join(output, "manifest.json"));
  copyFileSync(micropipWheel, join(output, basename(micropipWheel)));
  copyFileSync(join(sources, "tools/vite-loader.js"), join(output, "vite-loader.mjs"));
  copyFileSync(join(sources, "tools/vite-loader.d.mts"), join(output, "vite-loader.d.mts"));
}

/** Install the probe with micropip, and return what that put into site-packages as a zip. */
async function installProbe() {
  const pyodide = await loadPyodide({ stdLibURL: library });
  pyodide.unpackArchive(new Uint8Array(readFileSync(micropipWheel)), "wheel");
  const wheel = `/tmp/${basename(probeWheel)}`;
  pyodide.FS.writeFile(wheel, readFileSync(probeWheel));
  await pyodide.pyimport("micropip").install.callKwargs(`emfs:${wheel}`, { deps: false });
  pyodide.runPython(`
import shutil, site
shutil.make_archive("/tmp/probe", "zip", site.getsitepackages()[0], "reticle_probe")`);
  return pyodide.FS.readFile("/tmp/probe.zip");
}

/** A snapshot can hold no live JavaScript object, so it is taken where micropip never ran. @param {Uint8Array} probe */
async function snapshot(probe) {
  const pyodide = /** @type {any} */ (await loadPyodide(/** @type {any} */ ({ _makeSnapshot: true, stdLibURL: library })));
  pyodide.FS.writeFile("/tmp/probe.zip", probe);
  pyodide.runPython('import sys; sys.path.insert(0, "/tmp/probe.zip"); import reticle_probe.entry; del sys.path[0]');
  return pyodide.makeMemorySnapshot();
}

mkdirSync(runtime, { recursive: true });
for (const name of RUNTIME_FILES) copyFileSync(join(sources, "node_modules/pyodide", name), join(runtime, name));
copyFileSync(library, join(runtime, "python_stdlib.zip"));
await bundleScripts();
const probe = await installProbe();
writeFileSync(join(runtime, "probe.zip"), probe);
writeFileSync(join(runtime, "snapshot.bin"), Buffer.concat(pack(await snapshot(probe))));
