// The project that this process belongs to, and which files are its own.

import { existsSync, readFileSync, realpathSync } from "node:fs";
import { dirname, join, relative, sep } from "node:path";

/** Packages, the output of dev servers, and Prisma's generated client. */
const NOT_OWN = /(^|\/)(node_modules|\.(next[\w-]*|svelte-kit|react-router|nuxt|astro|reticle|yarn)|generated\/(prisma|client)|prisma\/generated)\//;

/** @param {string} start @param {string} marker */
function nearestWith(start, marker) {
  for (let folder = start, child = ""; folder !== child; [folder, child] = [dirname(folder), folder]) {
    if (existsSync(join(folder, marker))) return folder;
  }
  return undefined;
}

/** The same rule as the host's. @param {string} start */
export const findProject = (start) => process.env.RETICLE_PROJECT || nearestWith(start, ".reticle") || nearestWith(start, ".git") || start;

export const isDisabled = () => !/^(0|false|no|)$/i.test(process.env.RETICLE_DISABLE?.trim() ?? "");

/** @param {string} project */
export const hostFile = (project) => join(project, ".reticle", "host.json");

/** Empty if no host has left one. @param {string} project @returns {{agents?: number, token?: string, page?: object}} */
export function hostAddress(project) {
  try {
    return existsSync(hostFile(project)) ? JSON.parse(readFileSync(hostFile(project), "utf8")) : {};
  } catch {
    return {};
  }
}

/** @param {string} path */
export function readText(path) {
  try {
    return readFileSync(path, "utf8");
  } catch {
    return "";
  }
}

/** @param {string} from @param {string} path */
const slashed = (from, path) => relative(from, path).replaceAll(sep, "/");

export class Project {
  /** @param {string} start @param {string} [repository] */
  constructor(start, repository) {
    this.root = realpathSync(findProject(start));
    this.repository = repository ?? nearestWith(this.root, ".git") ?? this.root;
  }

  /** @param {string} path */
  holds(path) {
    return path.startsWith(this.repository + sep);
  }

  /** Its name from the project's folder, for any file of the repository that is no library's. @param {string} path */
  ownName(path) {
    return this.holds(path) && !NOT_OWN.test(slashed(this.repository, path)) ? slashed(this.root, path) : undefined;
  }
}
