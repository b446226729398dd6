// alert, confirm and prompt. Those that an action opens are answered as its caller chose.

import { acting, actedLately, person } from "../core/acting.js";
import { current, newest } from "../core/cause.js";
import { emit } from "../core/emit.js";
import { wrap } from "../core/patch.js";

/** @param {Scope} scope */
export function tapDialogs(scope) {
  for (const kind of /** @type {const} */ (["alert", "confirm", "prompt"])) {
    wrap(scope, kind, (native, self, args) => {
      const onAnswer = person.asked?.(current().origin);
      const ours = !onAnswer && actedLately() && current().origin === newest();
      emit("dialog", () => ({ kind, message: String(args[0] ?? "").slice(0, 2000), answer: ours ? acting.dialog : undefined }));
      if (!ours) {
        const answer = Reflect.apply(native, self, args);
        onAnswer?.(answer);
        return answer;
      }
      if (kind === "alert") return undefined;
      if (kind === "confirm") return acting.dialog !== "dismiss";
      if (acting.dialog === "dismiss") return null;
      return acting.dialog === "accept" ? String(args[1] ?? "") : acting.dialog;
    });
  }
}
