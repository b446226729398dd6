// What the viewer knows, and where in it the address points.

/**
 * `news` is what each live step came with, and `excerpts` are those of the page that is shown.
 * @type {{run: Wire.RunView, live: Wire.FlowView[], news: WeakMap<Wire.StepView, Wire.News>, excerpts: Record<string, Wire.Excerpt>, blobs: Record<string, string>}}
 */
export const state = { run: { root: "", status: "waiting", summary: "Connecting…" }, live: [], news: new WeakMap(), excerpts: {}, blobs: {} };

/** No flow's name holds a colon. */
export const GATE = ":gate";
export const CRAWL = ":crawl";
export const DIFF = ":diff";
export const CHANGES = ":changes";
const BAD = new Set(["no", "error", "drift", "unknown"]);

/** @param {Wire.FlowView} tab */
const isNewerThanRun = ({ steps = [] }) => (state.news.get(steps[steps.length - 1])?.at ?? 0) > (state.run.at ?? 0);
const newerThanRun = () => state.live.filter(isNewerThanRun);

export const allFlows = () => [...newerThanRun(), ...(state.run.flows ?? []), ...state.live.filter((tab) => !isNewerThanRun(tab))];

/** @param {string} flow @param {string} [step] */
export const linkTo = (flow, step) => `#${[flow, step].filter(Boolean).map((part) => encodeURIComponent(String(part).replaceAll(" ", "-"))).join("/")}`;

/** @param {Wire.FlowView} flow @param {Wire.StepView} step */
export const changesAt = (flow, step) => (flow.changes ?? []).filter((change) => change.step === step.key);

/** @param {Wire.FlowView} flow @param {Wire.StepView} step */
export const statusOf = (flow, step) => (!BAD.has(step.status) && changesAt(flow, step).length ? "changed" : step.status);

/** The step that says most about a flow. @param {Wire.FlowView} flow */
export function tellingStep(flow) {
  const steps = flow.steps ?? [];
  if (state.live.includes(flow)) return steps.at(-1);
  const changed = steps.find((step) => step.key === flow.changes?.[0]?.step);
  return steps.find((step) => BAD.has(step.status)) ?? changed ?? steps.findLast((step) => step.status === "yes") ?? steps.at(-1);
}

/** A verdict stands until the same action and check come again. @param {Wire.StepView[]} steps of a live tab */
export function statusOfTab(steps) {
  const standing = [...new Map(steps.map((step) => [`${step.title} ${step.check}`, step.status])).values()];
  return ["no", "unknown"].find((status) => standing.includes(status)) ?? "yes";
}

/** @typedef {{page?: string, difference?: Wire.DifferenceView, flow?: Wire.FlowView, step?: Wire.StepView, isLost?: boolean}} Choice */

/** The newest verdict or, if the run is newer, its first failure. @returns {Choice} */
function newest() {
  const { gate, crawl, diff, flows: [first] = [] } = state.run;
  if (diff && !newerThanRun().length) return { page: DIFF, difference: diff.differences?.[0] };
  const flow = newerThanRun()[0] ?? (crawl?.crashes || ((gate || crawl) && (first?.status ?? "ok") === "ok") ? undefined : first);
  return flow ? { flow, step: tellingStep(flow) } : { page: gate ? GATE : crawl ? CRAWL : undefined };
}

/** @returns {Choice} */
export function chosen() {
  if (!location.hash) return newest();
  const [start, named] = location.hash.split("/");
  if (state.run.diff && start === linkTo(DIFF)) {
    const difference = state.run.diff.differences?.[Number(named) - 1];
    return difference || !named ? { page: DIFF, difference } : { isLost: true };
  }
  const page = [state.run.gate && GATE, state.run.crawl && CRAWL, CHANGES].find((name) => name && linkTo(name) === start);
  if (page) return { page };
  const flow = allFlows().find(({ name }) => linkTo(name) === start);
  const step = flow && (named ? flow.steps?.find(({ key }) => linkTo(flow.name, key) === location.hash) : tellingStep(flow));
  return flow && (step || !named) ? { flow, step } : { isLost: true };
}
