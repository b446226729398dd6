// The bootstrap, in the page's own world.

import { start } from "../main.js";

start({ base: "", via: "extension", origins: [] });
