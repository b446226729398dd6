// One flow, at one of its steps.

import { make } from "../dom/make.js";
import { acceptAdvice, difference } from "./changes.js";
import { badge, duration, lead, list, sentence, toneOf, withCode } from "./parts.js";
import { pictures } from "./pictures.js";
import { source } from "./source.js";
import { changesAt, linkTo, state, statusOf, tellingStep } from "./state.js";
import { waterfall } from "./waterfall.js";

/** @param {Wire.FlowView} flow @param {Wire.StepView | undefined} step */
function cause(flow, step) {
  if (!flow.reason) return null;
  const telling = tellingStep(flow);
  if (telling && telling !== step) {
    return make(`p cause ${toneOf(flow.status)}`, {}, "The cause is at ", make("a", { href: linkTo(flow.name, telling.key) }, telling.title), ".");
  }
  const isTold = step && (flow.changes || (step.reason && flow.reason.includes(step.reason)));
  return !isTold && make(`div cause ${toneOf(flow.status)}`, {}, lead(flow.reason), source(flow.source), flow.advice && make("p", {}, withCode(flow.advice)));
}

/** @param {Wire.FlowView} flow @param {Wire.StepView} step */
function verdict(flow, step) {
  const changes = changesAt(flow, step);
  const isCause = toneOf(step.status) !== "plain" && step.status !== "yes" && step === tellingStep(flow);
  return make(`div cause ${toneOf(statusOf(flow, step))}`, {},
    changes.length > 0 && [make("p lead", {}, "It differs from its accepted footprint."), changes.map(difference), acceptAdvice([flow.name])],
    changes.length ? make("p soft", {}, sentence(step.reason ?? "")) : lead(step.reason ?? ""),
    source(state.news.get(step)?.source),
    isCause && [source(flow.source), flow.advice && make("p", {}, withCode(flow.advice))],
    step.check && make("details", {}, make("summary", {}, "The check"), make("code check", {}, step.check)));
}

/** @param {Wire.StepView} step */
function sight({ seen, unseen }) {
  return (seen || unseen) && make("div sight", {},
    make("section", {}, make("h4", {}, "Seen"), list(seen) || make("p soft", {}, "This run does not say.")),
    make(unseen ? "section doubt" : "section", {}, make("h4", {}, "Not seen"), list(unseen) || make("p soft", {}, "No gap is known.")));
}

/** @param {Wire.FlowView} flow @param {Wire.StepView} step */
function stepView(flow, step) {
  const steps = flow.steps ?? [];
  const at = steps.indexOf(step);
  const neighbour = (/** @type {number} */ by, /** @type {string} */ word) =>
    steps[at + by] && make("a", { href: linkTo(flow.name, steps[at + by].key), id: word.toLowerCase() }, word);
  return make("article", {},
    make("div title", {}, badge(statusOf(flow, step)), make("h3", {}, step.title), make("span paging", {}, make("span soft", {}, step.key), neighbour(-1, "Previous"), neighbour(1, "Next"))),
    verdict(flow, step),
    pictures(step),
    step.entries && [make("h4", {}, "What it caused"), waterfall(step.entries)],
    sight(step));
}

/** @param {Wire.FlowView} flow @param {Wire.StepView | undefined} step */
export function flowPage(flow, step) {
  const warnings = flow.warnings ?? step?.warnings;
  return [
    make("div title", {}, make("h2", { tabindex: -1 }, flow.name), make("span soft", {}, [flow.intent, duration(flow.ms)].filter(Boolean).join(" · "))),
    cause(flow, step),
    step && stepView(flow, step),
    warnings && make("section", {}, make("h3 minor", {}, "Warnings"), list(warnings)),
    flow.screenshot && make("details", {}, make("summary", {}, "A screenshot from when it stopped"), make("img", { src: flow.screenshot, alt: "The page when the flow stopped" })),
  ];
}
