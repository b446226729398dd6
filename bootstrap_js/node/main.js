// The server agent for Node. `reticle run` and the stage load it into each Node process, through NODE_OPTIONS.

import { isMainThread } from "node:worker_threads";
import { isDisabled } from "./project.js";
import { isTool, withOneRequire } from "./tools.js";

if (isTool(process.argv)) {
  if (/bin.next$/.test(process.argv[1])) process.env.NODE_OPTIONS = withOneRequire(process.env.NODE_OPTIONS ?? "", __filename);
} else if (!isDisabled()) {
  // The rest is loaded only for a process that may run the app.
  try {
    const { stage } = require("./setup.js");
    if (stage?.clock) require("./stage/clock.js").holdClock(stage.clock);
    if (isMainThread) require("./agent.js").startAgent();
  } catch (error) {
    process.stderr.write(`Reticle does not watch ${process.argv[1] ?? process.execPath}: ${/** @type {Error} */ (error).message}\n`);
  }
}
