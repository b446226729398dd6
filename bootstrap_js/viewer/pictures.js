// The page before and after a step.

import { make } from "../dom/make.js";
import { emptyFrame, openBlob, Redrawing } from "./redraw.js";

/** @param {HTMLElement} screen @param {Wire.KeptPicture} picture @param {boolean} marksTarget */
function draw(screen, picture, marksTarget) {
  const { width, height } = picture;
  const frame = emptyFrame();
  const scaled = make("div scaled", { inert: true, "aria-hidden": "true" }, frame);
  Object.assign(scaled.style, { width: `${width}px`, height: `${height}px`, colorScheme: picture.isDark ? "dark" : "light" });
  screen.style.aspectRatio = `${width} / ${height}`;
  new ResizeObserver(() => scaled.style.setProperty("--scale", String(screen.clientWidth / width))).observe(screen);
  frame.addEventListener("load", async () => {
    const drawing = new Redrawing(picture);
    await drawing.into(frame);
    const box = marksTarget && drawing.target?.ownerDocument === frame.contentDocument && drawing.target?.getBoundingClientRect();
    if (box) Object.assign(scaled.appendChild(make("div target")).style, { left: `${box.x}px`, top: `${box.y}px`, width: `${box.width}px`, height: `${box.height}px` });
    screen.removeAttribute("aria-busy");
  }, { once: true });
  screen.append(scaled);
}

/** @param {string} title @param {string} name of its blob @param {boolean} marksTarget */
export function figure(title, name, marksTarget, label = `The page ${title.toLowerCase()} the step`) {
  const screen = make("div screen", { role: "img", "aria-label": label, "aria-busy": "true" });
  const address = make("code");
  const button = make("button", { type: "button", "aria-pressed": "false", "aria-label": `Enlarge: ${title}` }, "Enlarge");
  const whole = make("figure", {}, make("figcaption", {}, make("strong", {}, title), address, button), screen);
  for (const each of [button, screen]) each.addEventListener("click", () => button.setAttribute("aria-pressed", String(whole.classList.toggle("large"))));
  void openBlob(name).then((text) => {
    /** @type {Wire.KeptPicture} */
    const picture = JSON.parse(text);
    address.textContent = picture.url.replace(/^https?:\/\/[^/]+/, "") + (picture.cut ? " (not whole)" : "");
    draw(screen, picture, marksTarget);
  });
  return whole;
}

/** @param {Wire.StepView} step */
export function pictures({ before, after, status }) {
  if (status === "skipped") return null;
  if (!before && !after) return make("p soft", {}, "No picture was kept of this step.");
  return make("div pictures", {}, before && figure("Before", before, true), after && figure("After", after, false));
}
