// What a change did: each difference with both sides, and what was not reached.
import { make } from "../dom/make.js";
import { difference } from "./changes.js";
import { badge, lead, list, sentence, toneOf, withCode } from "./parts.js";
import { figure } from "./pictures.js";
import { source } from "./source.js";
import { DIFF, linkTo } from "./state.js";
import { waterfall } from "./waterfall.js";

/** @param {string} title @param {Wire.StepView | null | undefined} step */
const side = (title, step) =>
  make("section", {},
    step?.after ? figure(title, step.after, false, `The page afterwards: ${title}`) : make("strong", {}, title),
    step ? step.entries && waterfall(step.entries) : make("p soft", {}, "The last step was not taken there."));

/** @param {Wire.DiffView} diff @param {Wire.DifferenceView} shown */
export function differencePage({ differences = [], sections }, shown) {
  const { kind, what, also, was, now, journey, base, work } = shown;
  const at = differences.indexOf(shown);
  const neighbour = (/** @type {number} */ by, /** @type {string} */ word) =>
    differences[at + by] && make("a", { href: linkTo(DIFF, String(at + by + 1)), id: word.toLowerCase() }, word);
  return [
    make("div title", {}, badge(kind), make("h2", { tabindex: -1 }, `Difference ${at + 1} of ${differences.length}`), make("span paging", {}, neighbour(-1, "Previous"), neighbour(1, "Next"))),
    make(`div cause ${toneOf(kind)}`, {}, lead(what), list(also), was && now && difference({ step: "", was, now }), source(shown.source), shown.failsAt && [make("p soft", {}, "It fails here:"), source(shown.failsAt)]),
    journey && make("section", {}, make("h3 minor", {}, "The journey"), make("ol steps", {}, journey.map((step) => make("li", {}, step)))),
    (base || work) && make("div pictures sides", {}, side("The base", base), side("The working tree", work)),
    sections && make("p", {}, make("a", { href: linkTo(DIFF) }, "The diff"), " has more: ", sections.map(([title]) => title.toLowerCase()).join("; "), "."),
  ];
}

/** @param {Wire.DiffView} diff */
export function diffPage({ status, because, differences = [], sections = [], advice }) {
  const linked = (/** @type {Wire.DifferenceView} */ each) =>
    make("li", {}, make("a", { href: linkTo(DIFF, String(differences.indexOf(each) + 1)) }, each.what), " ", make("code soft", {}, each.source));
  return [
    make("div title", {}, badge(status), make("h2", { tabindex: -1 }, "The diff")),
    make("p lead", {}, `${sentence(because).replace(/\.$/, "")}.`),
    advice && make("p", {}, withCode(advice)),
    [...Map.groupBy(differences, ({ title }) => title)].map(([title, alike]) => make("section", {}, make("h3", {}, title), make("ul", {}, alike.map(linked)))),
    sections.map(([title, remarks]) => make("section", {}, make("h3", {}, title), remarks.map(({ text, source: place }) => [make("p", {}, withCode(sentence(text))), source(place)]))),
  ];
}
