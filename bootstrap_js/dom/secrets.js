// Remembers which fields have held a password, whatever they become.

import { addDraft, forgetDrafts } from "../core/drafts.js";
import { plain } from "./plain.js";
import { allRoots } from "./tree.js";

const MAX_REMEMBERED = 100;
/** A shorter value may be in another field by chance. */
const SHORTEST_FOLLOWED = 6;

/** @type {WeakSet<Node>} */
const secretFields = new WeakSet();
/** @type {Map<string, WeakRef<Element>>} By value, since an app may reveal a password in another field. */
const holders = new Map();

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
  const fields = roots.flatMap((root) => [...plain(root).querySelectorAll("input")]).filter((field) => field.value && heldSecret(field));
  for (const field of fields) if (field.value.length >= SHORTEST_FOLLOWED) holders.set(field.value, new WeakRef(field));
  for (const value of [...holders.keys()].slice(0, -MAX_REMEMBERED)) holders.delete(value);
  return fields.map((field) => field.value);
}

/** @param {any} field that was just edited */
export const noteDraft = (field) => (field.value && heldSecret(field) ? addDraft(field.value) : forgetDrafts());
