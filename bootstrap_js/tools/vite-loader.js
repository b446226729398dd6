// Written by `reticle init`. Commit it: it loads Reticle's Vite plugin where that is installed, and does nothing elsewhere.

import { existsSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { fileURLToPath, pathToFileURL } from "node:url";

/** @param {string} folder @returns {string | undefined} */
function installedPlugin(folder) {
  const pointer = join(folder, ".reticle", "vite-plugin");
  if (existsSync(pointer)) return [readFileSync(pointer, "utf8").trim()].find(existsSync);
  return folder === dirname(folder) ? undefined : installedPlugin(dirname(folder));
}

/** @param {{origins?: string[]}} [options] */
export default async function reticle(options) {
  const plugin = installedPlugin(dirname(fileURLToPath(import.meta.url)));
  if (plugin) return (await import(pathToFileURL(plugin).href)).default(options);
  return {
    name: "reticle",
    /** @param {any} server */
    configureServer: ({ config }) => void (config.mode === "test" || config.logger.warn("Reticle is off. To use it here, run `reticle init`.")),
  };
}
