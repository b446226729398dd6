// This process's line to the project's host: a token, then one JSON message a line.

import { existsSync } from "node:fs";
import { Socket } from "node:net";
import { changes, self } from "./process.js";
import { hostAddress, hostFile } from "./project.js";
import { later, project, repeat } from "./setup.js";
import { exchangeAtOnce } from "./stage/control.js";

const MAX_WAITING = 500;
const MAX_UNSENT_BYTES = 64 << 20;
const LOOK_FOR_HOST_MS = 250;
/** Reports that come close together go out in one write. */
const GATHER_MS = 2;
const { connect } = Socket.prototype;

/** @type {Socket | undefined} */
let socket;
let toldVersion = -1;
let isOpen = false;
let isFlushDue = false;
/** @type {Map<unknown, () => object>} */
const waiting = new Map();
/** @type {(question: string) => object} */
let answerTo;

export const hasHost = () => Boolean(socket) || existsSync(hostFile(project.root));

/** @param {object} message */
const lineOf = (message) => `${JSON.stringify(message).replace(/\\ud[89a-f][\da-f]{2}(?<=[^\\](\\\\)*.{6})/g, "\\ufffd")}\n`;

function takeLines() {
  let lines = "";
  for (const [key, make] of waiting) {
    waiting.delete(key);
    try {
      lines += lineOf(make());
    } catch {
      // A report that is missing is a gap to the host.
    }
  }
  const news = toldVersion === changes.version ? "" : lineOf(self);
  toldVersion = changes.version;
  return news + lines;
}

/** @param {Socket} opened */
function listen(opened) {
  let unread = "";
  opened.setEncoding("utf8").on("data", (text) => {
    const questions = (unread + text).split("\n");
    unread = questions.pop() ?? "";
    for (const question of questions) waiting.set(Symbol(question), () => answerTo(question));
    flush();
  });
}

function dial() {
  const { agents, token } = hostAddress(project.root);
  if (typeof agents !== "number") return;
  const opened = (socket = new Socket());
  toldVersion = -1;
  opened.on("error", () => {}).on("close", () => (socket = undefined));
  Reflect.apply(connect, opened, [{ port: agents, host: "127.0.0.1", noDelay: true }]);
  opened.unref().write(`${token}\n`);
  opened.once("connect", flush);
  listen(opened);
}

export function flush() {
  isFlushDue = false;
  if (!isOpen) return;
  if (!socket) dial();
  if (!socket || socket.connecting || socket.writableLength > MAX_UNSENT_BYTES) return;
  const lines = takeLines();
  if (lines) socket.write(lines);
}

function flushSoon() {
  if (!isFlushDue && isOpen) later(flush, GATHER_MS).unref();
  isFlushDue = isOpen;
}

/** A later message with the same key takes the place of one that has not gone out. @param {unknown} key @param {() => object} make */
export function send(key, make) {
  if (waiting.size >= MAX_WAITING) waiting.delete(waiting.keys().next().value);
  waiting.set(key, make);
  flushSoon();
}

/** For a process that is ending, and may never have given its socket a turn. */
export function flushAtOnce() {
  if (socket && !socket.connecting) return flush();
  const { agents, token } = hostAddress(project.root);
  toldVersion = -1;
  if (isOpen && agents && waiting.size) exchangeAtOnce(agents, `${token}\n${takeLines()}`);
}

/** @param {typeof answerTo} answer */
export function openLink(answer) {
  [isOpen, answerTo, changes.listener] = [true, answer, flushSoon];
  repeat(() => socket || flush(), LOOK_FOR_HOST_MS).unref();
  flush();
}
