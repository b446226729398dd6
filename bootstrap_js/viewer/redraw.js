// Draws a picture's tree again, in a frame that runs no script and loads nothing.

import { make } from "../dom/make.js";
import { state } from "./state.js";

const SVG = "http://www.w3.org/2000/svg";
const NEVER_DRAWN = /^(script|meta|base|link|object|embed|frame)$/i;
const STILL = "*,::before,::after{animation-duration:0s!important;animation-delay:0s!important;transition:none!important;scroll-behavior:auto!important}";
const REFERENCE = /url\(\s*(["']?)(?!data:|#)([^"')]+)\1\s*\)|(?<=@import\s*)(["'])(.+?)\3/g;
const MAX_IMPORT_DEPTH = 4;

/** @type {Map<string, Promise<string>>} */
const opened = new Map();

/** @param {string} name */
export function openBlob(name) {
  if (!opened.has(name)) {
    const bytes = Uint8Array.from(atob(state.blobs[name] ?? ""), (char) => char.charCodeAt(0));
    opened.set(name, new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream("deflate"))).text());
  }
  return /** @type {Promise<string>} */ (opened.get(name));
}

export const emptyFrame = () => /** @type {HTMLIFrameElement} */ (make("iframe", { sandbox: "allow-same-origin", srcdoc: "<!doctype html>", title: "A copy of the page" }));

export class Redrawing {
  /** @type {Element | undefined} */
  target;
  /** @type {Record<string, string>} */
  assets = {};
  /** @type {(() => void)[]} What needs the elements to be in place. */
  afterwards = [];

  /** @param {Wire.KeptPicture} picture */
  constructor(picture) {
    this.picture = picture;
  }

  /** @param {string} css @param {string} base @returns {string} */
  resolved(css, base, depth = 0) {
    return css.replaceAll(":defined", ":is(*)").replace(REFERENCE, (_whole, _quote, inUrl, _other, imported) => {
      const address = URL.parse(inUrl ?? imported, base)?.href ?? "";
      const content = this.assets[address] ?? this.assets[address.split("#")[0]] ?? "data:,";
      if (content.startsWith("data:")) return `url("${content}")`;
      return `url("data:text/css;charset=utf-8,${depth < MAX_IMPORT_DEPTH ? encodeURIComponent(this.resolved(content, address, depth + 1)) : ""}")`;
    });
  }

  /** @param {Document} page @param {CopiedRoot} root */
  styles(page, root) {
    const sheets = root.sheets.map(([index, media]) => {
      const key = this.picture.strings[index];
      return { media, textContent: this.resolved(this.assets[key] ?? "", key.startsWith("http") ? key : this.picture.url) };
    });
    return [...sheets, { textContent: STILL }].map((sheet) => Object.assign(page.createElement("style"), sheet));
  }

  /** @param {Element} element @param {string} attribute its name and value */
  setAttribute(element, attribute) {
    const [, name, value] = /^(?!on|src)([\w:.-]+)=(.*)$/is.exec(attribute) ?? [];
    try {
      if (name) element.setAttribute(name === "xlink:href" ? "href" : name, name === "style" ? this.resolved(value, this.picture.url) : value);
    } catch {
      // The parser takes names that a script cannot set.
    }
  }

  /** @param {any} element @param {Copied} copy */
  restore(element, copy) {
    const { strings } = this.picture;
    if (copy.value !== undefined && element.type !== "file") element.value = strings[copy.value];
    if (copy.value !== undefined && element.type === "file") {
      const chosen = new DataTransfer();
      chosen.items.add(new File([], strings[copy.value].replace(/.*\\/, "")));
      element.files = chosen.files;
    }
    if (copy.on) element[copy.tag === "option" ? "selected" : "checked"] = true;
    if (copy.size) [element.width, element.height] = copy.size;
    const image = copy.image !== undefined && this.assets[strings[copy.image]];
    if (image && image.startsWith("data:")) element.src = image;
    if (copy.onTop) this.afterwards.push(() => (copy.tag === "dialog" ? (element.removeAttribute("open"), element.showModal()) : element.showPopover()));
    if (copy.scroll) this.afterwards.push(() => element.scrollTo(...(copy.scroll ?? [])));
    if (copy.target) this.target = element;
  }

  /** @param {Document} page @param {Copied | number} copy @returns {Node} */
  node(page, copy) {
    if (typeof copy === "number") return page.createTextNode(this.picture.strings[copy]);
    const { tag, root } = copy;
    const name = NEVER_DRAWN.test(tag) || !/^[a-z][\w-]*$/i.test(tag) ? "span" : tag === "canvas" ? "img" : tag;
    const element = copy.svg ? page.createElementNS(SVG, name) : page.createElement(name);
    for (const index of copy.attrs) this.setAttribute(element, this.picture.strings[index]);
    element.append(...(copy.children ?? []).map((child) => this.node(page, child)));
    this.restore(element, copy);
    if (root && name === "iframe") {
      Object.assign(element, { srcdoc: "<!doctype html>", sandbox: "allow-same-origin" });
      element.addEventListener("load", () => this.fill(/** @type {HTMLIFrameElement} */ (element), root), { once: true });
    } else if (root && name !== "span") {
      element.attachShadow({ mode: "open" }).append(...this.styles(page, root), ...root.children.map((child) => this.node(page, child)));
    }
    return element;
  }

  /** @param {HTMLIFrameElement} frame @param {CopiedRoot} root */
  async fill(frame, root) {
    const page = frame.contentDocument;
    if (!page) return;
    const [html] = root.children.map((child) => this.node(page, child));
    const head = page.createElement("head");
    head.append(...this.styles(page, root));
    html.insertBefore(head, html.firstChild);
    page.replaceChild(html, page.documentElement);
    await Promise.allSettled([...page.images].map((image) => image.decode()));
    await page.fonts.ready;
    for (const step of this.afterwards.splice(0)) step();
  }

  /** @param {HTMLIFrameElement} frame one that has loaded */
  async into(frame) {
    const contents = Object.entries(this.picture.assets).map(async ([key, name]) => [key, await openBlob(name)]);
    this.assets = Object.fromEntries(await Promise.all(contents));
    await this.fill(frame, JSON.parse(this.picture.tree));
  }
}
