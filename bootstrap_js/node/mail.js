// nodemailer, whatever its transport. The host knows a mail service's API by the call.

import { MAX_BODY } from "../protocol.js";
import { whenReached } from "./code/libraries.js";
import { callers, spell } from "./code/places.js";
import { describe, origins } from "./errors/describe.js";
import { ownerOf, quietly, whenSettled, wrap } from "./patching.js";
import { soon, wallMs } from "./setup.js";
import { bound, current, noteUntraced } from "./unit.js";

/** These only build the message. */
const SENDS_NOTHING = /^(JSON|Stream)Transport$/;

/** Returns what to call with its outcome. @param {any} mailer @param {any} message */
function begin(mailer, message) {
  const unit = current();
  if (!unit) return void noteUntraced("a mail", "mail");
  const [places, release] = [callers(), unit.hold()];
  return quietly("mail", (/** @type {unknown} */ error, /** @type {any} */ info) => {
    release();
    if (error) {
      if (typeof error === "object") origins.set(error, { places });
      return unit.add("unsent", "mail", describe(error, places));
    }
    if (SENDS_NOTHING.test(mailer.transporter.name)) return unit.blindTo(`nodemailer's ${mailer.transporter.name} built a mail, and sent none`, "mail");
    const given = [message.text, message.html].filter((each) => each != null);
    const bodies = given.filter((each) => typeof each === "string" || Buffer.isBuffer(each)).map(String);
    const cut = bodies.length < given.length || !given.length || bodies.some((each) => each.length > MAX_BODY);
    /** @type {any[]} */
    const to = info?.accepted ?? info?.envelope?.to ?? [message.to].flat();
    const mail = { to: to.map((each) => String(each?.address ?? each)), subject: String(message.subject ?? ""), bodies: bodies.map((each) => each.slice(0, MAX_BODY)) };
    unit.add("mail", "mail", { ...mail, cut, at: wallMs(), source: spell(places[0]) });
  });
}

/** As a mail server that is down. @param {unknown} _message @param {(error: Error) => void} [callback] */
function refuse(_message, callback) {
  const error = Object.assign(new Error("Reticle's audit made this fail"), { code: "ECONNECTION" });
  return callback ? void soon(callback, error) : Promise.reject(error);
}

/** @type {import("./patching.js").Instead} */
function sendMail(original, mailer, [message, callback]) {
  const done = quietly("mail", begin)(mailer, message);
  if (!done) return Reflect.apply(original, mailer, [message, callback]);
  const send = current()?.fault === "mail" ? refuse : original;
  try {
    if (typeof callback !== "function") return whenSettled(Reflect.apply(send, mailer, [message]), "mail", done);
    return Reflect.apply(send, mailer, [message, bound((/** @type {unknown[]} */ ...outcome) => (done(outcome[0], outcome[1]), callback(...outcome)))]);
  } catch (error) {
    done(error, undefined);
    throw error;
  }
}

export function watchMail() {
  const entrance = { file: /\/nodemailer\/(lib|dist\/\w+)\/mailer\/index\.js$/, statement: /this\.transporter = / };
  whenReached({ name: "nodemailer", hides: "mail" }, entrance, (mailer) => wrap(ownerOf(mailer, "sendMail"), "sendMail", sendMail));
}
