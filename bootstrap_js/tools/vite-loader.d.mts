import type { Plugin } from "vite";

/** `origins` are the dev server's, besides loopback. */
export default function reticle(options?: { origins?: string[] }): Promise<Plugin>;
