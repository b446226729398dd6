// Remembers which fields have held a password, whatever they become.

import { allRoots } from "./tree.js";

const MAX_REMEMBERED = 100;
/** A shorter value may be in another field by chance. */
const SHORTEST_FOLLOWED = 6;

/** @type {WeakSet<Node>} */
const secretFields = new WeakSet();
/** @type {Map<string, WeakRef<Element>>} By value, since an app may reveal a password in another field. */
const holders = new Map();
/** @type {Set<string>} What a secret field has held in the typing that is under way. */
const drafts = new Set();

/** @param {MutationRecord[]} records */
function noteTypes(records) {
  for (const { target, oldValue } of records) if (oldValue?.toLowerCase() === "password") secretFields.add(target);
}

const observer = new MutationObserver(noteTypes);

/** @param {Document | ShadowRoot} root */
export const watchFieldTypes = (root) => observer.observe(root, { subtree: true, attributeFilter: ["type"], attributeOldValue: true });

/** @param {Element} field */
export const markSecret = (field) => void secretFields.add(field);

/** @param {any} field */
export function heldSecret(field) {
  noteTypes(observer.takeRecords());
  const holder = field.localName === "input" && holders.has(field.value) ? (holders.get(field.value)?.deref() ?? null) : undefined;
  const standsIn = holder !== undefined && !holder?.checkVisibility();
  if (field.type === "password" || standsIn) secretFields.add(field);
  return secretFields.has(field);
}

/** @param {ParentNode[]} roots @returns {string[]} the values of their secret fields */
export function rememberSecrets(roots = allRoots(document)) {
  const fields = roots.flatMap((root) => [...root.querySelectorAll("input")]).filter((field) => field.value && heldSecret(field));
  for (const field of fields) if (field.value.length >= SHORTEST_FOLLOWED) holders.set(field.value, new WeakRef(field));
  for (const value of [...holders.keys()].slice(0, -MAX_REMEMBERED)) holders.delete(value);
  return fields.map((field) => field.value);
}

/** @param {any} field that was just edited */
export function noteDraft(field) {
  if (!field.value || !heldSecret(field)) return drafts.clear();
  drafts.add(field.value);
  if (drafts.size > MAX_REMEMBERED) drafts.delete([...drafts][0]);
}

export const forgetDrafts = () => drafts.clear();

/** The start of a secret is too like ordinary text for the host to mask it later, everywhere. @param {string} text */
export function withoutDrafts(text) {
  if (!drafts.size) return text;
  const literals = [...drafts].sort((a, b) => b.length - a.length).map((draft) => draft.replace(/[\\^$.*+?()[\]{}|/]/g, "\\$&"));
  return text.replace(new RegExp(`(?<![\\p{L}\\p{N}])(?:${literals.join("|")})(?![\\p{L}\\p{N}])`, "gu"), "[REDACTED]");
}
