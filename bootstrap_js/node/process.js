// What the host needs to know of this process: its part, its code, its databases, and what is watched in it.

import { randomBytes } from "node:crypto";
import { recordsLines, stage } from "./setup.js";

const MAX_LISTED = 50;

export const freshId = () => randomBytes(8).toString("hex");

/** @type {Required<Omit<Server.Process, "started" | "sockets">>} */
export const self = {
  kind: "process",
  id: freshId(),
  stage: stage?.id ?? "",
  serves: false,
  works: [],
  watched: [],
  unwatched: [],
  failedTaps: [],
  databases: [],
  loaded: {},
  countsLines: recordsLines,
  compiles: false,
  isCompiling: false,
};

/** The link sends `self` again when `version` has changed. */
export const changes = { version: 0, listener: () => {} };

/** @param {Partial<typeof self>} facts */
export function update(facts) {
  Object.assign(self, facts);
  changes.version += 1;
  changes.listener();
}

/** Says whether it is new. @template {"works" | "watched" | "unwatched" | "failedTaps" | "databases"} K @param {K} list @param {(typeof self)[K][number]} entry */
export function list(list, entry) {
  const text = JSON.stringify(entry);
  if (self[list].length >= MAX_LISTED || self[list].some((each) => JSON.stringify(each) === text)) return false;
  update({ [list]: [...self[list], entry] });
  return true;
}

/** @param {string} what @param {Server.Sort} hides */
export const blindTo = (what, hides) => list("unwatched", { what, hides });
