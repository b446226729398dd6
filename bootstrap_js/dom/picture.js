// A copy of the rendered tree. All text goes into one list, where the probe and the host can mask it.

import { toJson } from "../core/natives.js";
import { brief } from "./brief.js";
import { attached } from "./nodes.js";
import { Assets } from "./picture-assets.js";
import { plain } from "./plain.js";
import { documentIn, isElement, isFrame, isRecorderBar, styleOf } from "./tree.js";

const MAX_ELEMENTS = 6000;
const MAX_TEXT = 20_000;
/** A longer value of an attribute is data, and no style hangs on it. */
const MAX_ATTRIBUTE = 100;
const LONG_ATTRIBUTES = /^(class|style|d|points|transform)$/;
const LEFT_OUT = /^(on|(src|srcset|srcdoc|value|content|action|formaction|poster|data|autofocus|nonce)$)/;
const UNDRAWN = /^(head|script|style|link|meta|base|noscript|template|source|object|embed)$/;
const SVG = "http://www.w3.org/2000/svg";

class Copier {
  assets = new Assets();
  /** @type {Map<string, number>} */
  strings = new Map();
  /** @type {Wire.PicturedField[]} */
  fields = [];
  /** @type {number[]} The texts of the field that is being copied. */
  texts = [];
  count = 0;

  /** @param {Element | undefined} target */
  constructor(target) {
    this.target = target;
  }

  /** @param {string} text */
  index(text) {
    if (!this.strings.has(text)) this.strings.set(text, this.strings.size);
    return /** @type {number} */ (this.strings.get(text));
  }

  /** @param {string} text */
  text(text) {
    const index = this.index(text.slice(0, MAX_TEXT));
    if (text.trim()) this.texts.push(index);
    return index;
  }

  /** Neighbouring texts are joined, so that a secret stays beside its label. @param {Node} parent */
  children(parent) {
    /** @type {(Copied | number)[]} */
    const copies = [];
    let text = "";
    for (const child of plain(parent).childNodes) {
      if (plain(child).nodeType === Node.TEXT_NODE) text += child.nodeValue;
      if (!isElement(child) || UNDRAWN.test(plain(child).localName) || isRecorderBar(child)) continue;
      if (text) copies.push(this.text(text));
      text = "";
      if (this.count++ < MAX_ELEMENTS) copies.push(this.element(child));
    }
    return text ? [...copies, this.text(text)] : copies;
  }

  /** @param {Document | ShadowRoot} root @returns {CopiedRoot} */
  root(root) {
    if ("defaultView" in root && root.defaultView) this.assets.loadedBy(root.defaultView);
    const sheets = [...root.styleSheets, ...root.adoptedStyleSheets].filter((sheet) => !sheet.disabled);
    return { sheets: this.assets.sheets(sheets).map(([key, media]) => [this.index(key), media]), children: this.children(root) };
  }

  /** With its name, so that the name can mark it as a secret. @param {Element} element */
  attributes(element) {
    const kept = [...plain(element).attributes].filter(({ name, value }) => !LEFT_OUT.test(name) && (value.length <= MAX_ATTRIBUTE || LONG_ATTRIBUTES.test(name)));
    return kept.map(({ name, value }) => this.index(`${name}=${name === "href" && element.localName === "a" ? "#" : value}`));
  }

  /** What the tree does not say. @param {any} element @param {Copied} copy */
  addState(element, copy) {
    const { tag } = copy;
    if (tag === "input" && element.value) copy.value = element.type === "password" ? this.index("password") : this.text(element.value);
    if (tag === "textarea") copy.value = this.text(element.value);
    if (tag === "input" ? element.checked : tag === "option" && element.selected) copy.on = true;
    if (tag === "img" && element.complete && element.naturalWidth) copy.image = this.index(this.assets.image(element));
    if (tag === "canvas") copy.image = this.index(this.assets.canvas(element));
    if (tag === "img" || tag === "canvas") copy.size = [element.width, element.height];
    if (tag === "dialog" ? element.matches(":modal") : plain(element).popover && plain(element).matches(":popover-open")) copy.onTop = true;
    const { scrollLeft, scrollTop, shadowRoot } = plain(element);
    if (scrollLeft || scrollTop) copy.scroll = [scrollLeft, scrollTop];
    const inner = shadowRoot ?? (isFrame(element) && documentIn(element));
    if (inner) copy.root = this.root(inner);
    if (element === this.target) copy.target = true;
  }

  /** @param {Element} element @returns {Copied} */
  element(element) {
    const { localName: tag, namespaceURI } = plain(element);
    /** @type {Copied} */
    const copy = { tag, attrs: this.attributes(element) };
    if (namespaceURI === SVG) copy.svg = true;
    else if (!plain(element).checkVisibility() && styleOf(element).display === "none") return copy;
    const isField = tag === "input" || tag === "textarea" || plain(element).hasAttribute("contenteditable");
    const from = this.texts.length;
    this.addState(element, copy);
    if (tag !== "textarea" && !isFrame(element)) copy.children = this.children(element);
    if (isField) this.fields.push({ node: brief(element), strings: this.texts.slice(from) });
    return copy;
  }
}

/** @param {Wire.PictureArguments} request @returns {Promise<Wire.RawPicture>} */
export async function picture({ known, target }) {
  const copier = new Copier(target ? attached(target) : undefined);
  const tree = toJson(copier.root(document));
  const view = { url: location.href, width: innerWidth, height: innerHeight, isDark: matchMedia("(prefers-color-scheme: dark)").matches };
  const drawing = { ...view, tree, strings: [...copier.strings.keys()] };
  const { lacksAssets, ...assets } = await copier.assets.read(known);
  return { picture: { ...drawing, ...assets, cut: lacksAssets || copier.count > MAX_ELEMENTS }, fields: copier.fields };
}
