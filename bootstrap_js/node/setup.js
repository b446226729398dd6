// What `reticle run` or the stage has told this process.

import { Project } from "./project.js";

const given = process.env.RETICLE_STAGE;

/** @type {Server.StageSetup | undefined} */
export const stage = given ? JSON.parse(given) : undefined;
export const project = new Project(process.cwd(), stage?.folder);
export const recordsLines = Boolean(stage) && process.env.RETICLE_STAGE_LINES !== "off";
export const isSeed = process.env.RETICLE_STAGE_LINES === "seed";

/** The stage's clock and an app's tests replace these. */
export const wallMs = Date.now;
export const { setTimeout: later, setInterval: repeat, setImmediate: soon } = globalThis;
