// What the viewer knows, and where in it the address points.

/** @type {{run: Wire.RunView, live: Wire.FlowView[], excerpts: Record<string, Wire.Excerpt>, blobs: Record<string, string>}} */
export const state = { run: { root: "", status: "waiting", summary: "Connecting…" }, live: [], excerpts: {}, blobs: {} };

/** No flow's name holds a colon. */
export const GATE = ":gate";
export const CHANGES = ":changes";
const BAD = new Set(["no", "error", "drift", "unknown"]);

export const allFlows = () => [...state.live, ...(state.run.flows ?? [])];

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

/** With no address, it is the newest verdict, else the first failure. @returns {{page?: string, flow?: Wire.FlowView, step?: Wire.StepView}} */
export function chosen() {
  const [start] = location.hash.split("/");
  const page = [state.run.gate && GATE, CHANGES].find((name) => name && linkTo(name) === start);
  if (page) return { page };
  const named = allFlows().find(({ name }) => linkTo(name) === start);
  const flow = named ?? allFlows()[0];
  if (!named && !state.live.length && state.run.gate && (flow?.status ?? "ok") === "ok") return { page: GATE };
  return { flow, step: flow && (flow.steps?.find(({ key }) => linkTo(flow.name, key) === location.hash) ?? tellingStep(flow)) };
}
