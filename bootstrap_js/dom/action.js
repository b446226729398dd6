// The beginning and end of an action, and the gestures between them.

import { acting, awaitFrame } from "../core/acting.js";
import { enter, setNewest } from "../core/cause.js";
import { forgetDrafts } from "../core/drafts.js";
import { renewBudgets } from "../core/emit.js";
import { afterTask, cancelLater, later, now } from "../core/natives.js";
import { fenceRejections } from "../taps/errors.js";
import { rememberHidden, reportShown } from "../taps/mutations.js";
import { releaseChooser } from "./files.js";
import { perform } from "./gestures.js";
import { attached, idOf } from "./nodes.js";
import { plain } from "./plain.js";
import { markSecret } from "./secrets.js";
import { focusedElement } from "./tree.js";

/** Longer than any hold. If the host dies mid-action, the person's own input is theirs again after this. */
const ABANDONED_MS = 40000;

/** @type {ReturnType<typeof later> | undefined} */
let abandon;

/** @param {number | undefined} id */
function stateOf(id) {
  const element = id ? plain(attached(id)) : undefined;
  const focused = focusedElement();
  let value = plain(element)?.isContentEditable ? element.innerText : element?.value;
  if (element?.selectedOptions) value = [...element.selectedOptions].map((option) => option.value).join("\n");
  const checked = plain(element)?.matches("[type=checkbox], [type=radio]") ? String(element.checked) : plain(element)?.getAttribute("aria-checked");
  return { attached: Boolean(element), focused: focused && idOf(focused), value, checked };
}

function disarm() {
  cancelLater(abandon);
  releaseChooser();
  Object.assign(acting, { cause: null, aimedAt: null, missed: false, events: [], frame: null });
}

/** @param {Wire.BeginArguments} request */
export function beginAction({ actionId, id, real, aimedAt, dialog, sensitive }) {
  disarm();
  forgetDrafts();
  if (sensitive && attached(id)) markSecret(attached(id));
  abandon = later(disarm, ABANDONED_MS);
  fenceRejections();
  renewBudgets();
  setNewest(actionId);
  rememberHidden();
  const cause = { origin: actionId, traced: true };
  Object.assign(acting, { cause, real, dialog, aimedAt: aimedAt ? attached(aimedAt) : null, startedAt: now() });
  return stateOf(id);
}

/** @param {Parameters<typeof perform>[0]} gesture */
export function gesture(gesture) {
  if (!acting.cause) throw new Error("no action is under way");
  acting.frame = null;
  enter(acting.cause);
  return perform(gesture);
}

/** @param {{id?: number}} request */
export async function endAction({ id }) {
  const framed = await (acting.frame ?? awaitFrame());
  await afterTask();
  const { cause, missed, events } = acting;
  disarm();
  if (cause) enter(cause);
  reportShown();
  return { ...stateOf(id), framed, missed, hidden: document.hidden, defaultPrevented: events.some((event) => event.defaultPrevented) };
}

/** @param {Wire.NavigateArguments} request */
export function navigate({ url, reload, actionId }) {
  setNewest(actionId);
  // In a later task, so that the answer leaves before the document does.
  later(() => {
    enter({ origin: actionId, traced: true });
    if (url) location.assign(url);
    else if (reload) location.reload();
    else history.back();
  });
}
