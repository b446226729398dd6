// Svelte's debug data.

/** @param {string} file */
const nameOf = (file) => /([^/\\]+)\.svelte$/.exec(file)?.[1] ?? "";

/** @type {Adapter} */
export const svelte = {
  name: "svelte",
  identify(/** @type {any} */ element) {
    const meta = element.__svelte_meta;
    if (!meta) return null;
    /** @type {Source[]} */
    const places = [meta.loc];
    for (let block = meta.parent; block && places.length < 200; block = block.parent) if (block.type === "component") places.push(block);
    const own = places.find(({ file }) => !file.includes("node_modules"));
    return { componentStack: places.map(({ file }) => nameOf(file)).filter(Boolean), source: own && { file: own.file, line: own.line, column: own.column } };
  },
};
