// V8's counts of the code that ran. They are for the whole process, so the host asks for them between its steps.

import { send } from "../link.js";
import { self } from "../process.js";
import { isSeed } from "../setup.js";
import { Unit } from "../unit.js";
import { ask } from "./inspector.js";
import { ownScripts } from "./scripts.js";

/** @type {WeakSet<import("./scripts.js").Script>} */
const described = new WeakSet();
let hasBegunWork = false;

/** @param {import("node:inspector").Profiler.ScriptCoverage} covered @returns {Server.CoveredScript[]} */
function ownPart({ scriptId: id, functions }) {
  const script = ownScripts.get(id);
  if (!script) return [];
  if (described.has(script)) return [{ id, functions }];
  described.add(script);
  return [{ id, functions, text: script.text(), ...(script.map ? { sourceMap: script.map.toJSON() } : { file: script.file }) }];
}

/** Since the last time. @returns {Server.Covered} */
export function takeCoverage() {
  /** @type {Omit<Server.Covered, "scripts">} */
  const head = { kind: "covered", process: self.id, during: isSeed ? "seed" : hasBegunWork ? "units" : "start-up" };
  try {
    return { ...head, scripts: ask("Profiler.takePreciseCoverage").result.flatMap(ownPart) };
  } catch {
    return { ...head, scripts: [], isWhole: false };
  }
}

export function sendCoverage() {
  const covered = takeCoverage();
  send(covered, () => covered);
}

export function startCoverage() {
  ask("Profiler.enable");
  ask("Profiler.startPreciseCoverage", { callCount: true, detailed: true });
  Unit.onBegin.push(() => {
    if (!hasBegunWork) sendCoverage();
    hasBegunWork = true;
  });
}
