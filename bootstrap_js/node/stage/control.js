// Asks the stage, and waits for its ruling.

import { spawnSync } from "node:child_process";
import { stage } from "../setup.js";

/** Node has no socket that blocks, so a child process talks for this one. */
const RELAY = `const line = require("net").connect(Number(process.argv[1]), "127.0.0.1");
process.stdin.pipe(line).pipe(process.stdout);`;
const COPYING_MS = 600_000;
const spawnAtOnce = spawnSync;

/** @type {Map<string, Server.Ruling>} */
const rulings = new Map();

/** Returns the answer. @param {number} port of 127.0.0.1 @param {string} text */
export function exchangeAtOnce(port, text) {
  const env = { ...process.env, NODE_OPTIONS: "" };
  return spawnAtOnce(process.execPath, ["-e", RELAY, String(port)], { input: text, env, encoding: "utf8", timeout: COPYING_MS }).stdout;
}

/** @param {Server.Question} question @returns {Server.Ruling} */
export function askStage(question) {
  const text = JSON.stringify(question);
  const ruling = rulings.get(text) ?? (stage && JSON.parse(exchangeAtOnce(stage.port, `${stage.token}\n${text}\n`)));
  rulings.set(text, ruling);
  return ruling;
}
