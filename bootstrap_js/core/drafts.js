// What a secret field has held in the typing that is under way. Workers load this too, so it needs no DOM.

const MAX_DRAFTS = 100;

/** @type {Set<string>} */
const drafts = new Set();

/** @param {string} value */
export function addDraft(value) {
  drafts.add(value);
  if (drafts.size > MAX_DRAFTS) drafts.delete([...drafts][0]);
}

export const forgetDrafts = () => drafts.clear();

/** The start of a secret is too like ordinary text for the host to mask it later, everywhere. @param {string} text */
export function withoutDrafts(text) {
  if (!drafts.size) return text;
  const literals = [...drafts].sort((a, b) => b.length - a.length).map((draft) => draft.replace(/[\\^$.*+?()[\]{}|/]/g, "\\$&"));
  return text.replace(new RegExp(`(?<![\\p{L}\\p{N}])(?:${literals.join("|")})(?![\\p{L}\\p{N}])`, "gu"), "[REDACTED]");
}
