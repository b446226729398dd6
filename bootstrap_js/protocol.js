// Generated from reticle.host.protocol by `python3 build.py protocol`. Do not edit.
export const WIRE_VERSION = 2;
export const MAX_BODY = 65536;
export const MAX_WRITE_ANSWER = 8000000;
export const MAX_FRAME = 2000;
export const DEFAULT_BUDGET = 200;
export const LONG_LOOP_LAPS = 10;
export const LONG_LOOP_ZERO_LAPS = 100;
export const FAULT_HEADER = "x-reticle-fault";
export const SERVER_TIMING_NAME = "reticle";
export const TABLES = "tables";
export const ROUTES = "routes";
export const LINES = "lines";
export const FLAGS = {
  "unrendered": 1,
  "invisible": 2,
  "block": 4,
  "overflowHidden": 8,
  "inView": 16,
  "focused": 32,
  "disabled": 64,
  "checked": 128,
  "mixed": 256,
  "editable": 512,
  "modal": 1024,
  "contents": 2048,
  "pointer": 4096,
  "fixed": 8192,
  "absolute": 16384,
  "positioned": 32768
};
/** @type {Partial<Record<Wire.Channel, number>>} */
export const BUDGETS = {
  "net": 1000,
  "signal": 500,
  "dom": 100
};
/** @type {Record<string, Wire.Channel>} */
export const CHANNEL_OF = {
  "net.pending": "net",
  "net.request": "net",
  "net.stream": "stream",
  "console.log": "console.log",
  "console.info": "console.info",
  "console.warn": "console.warn",
  "console.error": "console.error",
  "console.debug": "console.debug",
  "error.uncaught": "error",
  "error.handled": "error",
  "storage.abort": "error",
  "signal": "signal",
  "state.change": "state",
  "storage.change": "storage",
  "route.change": "route",
  "nav.start": "load",
  "nav.cancel": "load",
  "document.ready": "load",
  "document.end": "load",
  "download": "load",
  "download.end": "load",
  "page.alarm": "alarm",
  "dom.batch": "dom",
  "dom.added": "dom",
  "dom.removed": "dom",
  "dom.attr": "dom",
  "dom.text": "dom",
  "visible.shown": "dom",
  "anim.start": "anim",
  "anim.end": "anim",
  "page.health": "remark",
  "focus.change": "remark",
  "scroll.position": "remark",
  "perf": "remark",
  "render.commit": "remark",
  "dialog": "remark",
  "form.invalid": "remark",
  "blind-spot": "gap",
  "truncated": "gap",
  "sdk.failed": "gap",
  "transport.overflow": "gap",
  "transport.garbled": "gap"
};
