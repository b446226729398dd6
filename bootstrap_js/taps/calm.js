// Whether the page has nothing more to say, without waiting for a silence.

import { link } from "../core/link.js";
import { cancelLater, later } from "../core/natives.js";
import { sockets } from "./sockets.js";

const FRAME_WAIT_MS = 50;
const NativeObserver = IntersectionObserver;

/** A frame calls the app's observers and scroll listeners, which no tap sees coming. Those of intersection come last. @returns {Promise<boolean>} */
function observersCalled() {
  return new Promise((resolve) => {
    /** @param {boolean} inTime */
    function end(inTime) {
      observer.disconnect();
      cancelLater(timer);
      resolve(inTime);
    }
    const observer = new NativeObserver(() => end(true));
    const timer = later(() => end(false), FRAME_WAIT_MS);
    observer.observe(document.documentElement);
  });
}

/** Lets a frame pass. @returns {Promise<number | null>} the last event before it, if nothing outside can start work here */
export async function awaitCalm() {
  const { seq } = link;
  const isAlone = !sockets.wereOpened && !window.length && !navigator.serviceWorker?.controller && !document.hidden;
  return isAlone && (await observersCalled()) ? seq : null;
}
