// Tells the processes that only start, watch or build an app. They run none of its code, so the agent stays out.

import { pathToFileURL } from "node:url";
import { readText } from "./project.js";

const TOOLS = `npm npx pnpm pnpx yarn corepack turbo nx lerna concurrently npm-run-all run-p run-s cross-env dotenv nodemon
  tsx tsc nest prisma drizzle-kit svelte-kit tailwindcss postcss sass esbuild rollup parcel webpack react-scripts eslint
  playwright playwright-core`.split(/\s+/);
const PROGRAM = /\/(?:node_modules\/(?:\.bin\/|@[\w-]+\/)?|bin\/|\.yarn\/releases\/)([a-z-]+?)(?:-cli|-\d[\w.-]*)?(?=\/|\.[cm]?js$|$)/g;
const HELPER_OF_NEXT = /\/\.next[\w-]*\/(dev\/)?(build\/|[\w-]+\.js$)|\/next\/dist\/(compiled\/jest-worker|telemetry)\//;
const RENDERS_UNDER_VITE = /"(@sveltejs\/kit|@(react-router|remix-run)\/dev|@tanstack\/\w+-start|@hono\/vite-dev-server|vike|vite-plugin-node)"\s*:/;

/** @param {string[]} argv as `process.argv` */
export function isTool([, script = "", command]) {
  const path = script.replaceAll("\\", "/");
  const name = /node_modules|\/bin\/[a-z]+$|\.yarn\//.test(path) ? [...path.matchAll(PROGRAM)].at(-1)?.[1] : undefined;
  if (name === "vite") return !RENDERS_UNDER_VITE.test(readText("package.json"));
  // `next dev` forks the server, and `next start` is it.
  if (name === "next" && path.endsWith("bin/next")) return command !== "start";
  return TOOLS.includes(name ?? "") || HELPER_OF_NEXT.test(path);
}

/** Next.js 15 joins two `--require` into one when it starts its server, which then fails. @param {string} options @param {string} agent its file */
export function withOneRequire(options, agent) {
  const others = options.replace(`--require ${JSON.stringify(agent)}`, "").trim();
  return others !== options && others.includes("--require") ? `${others} --import ${pathToFileURL(agent)}` : options;
}
