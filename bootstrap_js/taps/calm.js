// Whether the page has nothing more to say, without waiting for a silence.

import { link } from "../core/link.js";
import { cancelLater, later, nextFrame, now } from "../core/natives.js";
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

/** Lets a frame pass. @returns {Promise<number | null>} the last event, if it came before that frame and nothing outside can start work here */
export async function awaitCalm() {
  const isAlone = !sockets.wereOpened && !window.length && !navigator.serviceWorker?.controller && !document.hidden;
  if (!isAlone) return null;
  let frameBegan = now();
  nextFrame((began) => (frameBegan = Math.max(frameBegan, began)));
  return (await observersCalled()) && link.lastEventAt <= frameBegan ? link.seq : null;
}
