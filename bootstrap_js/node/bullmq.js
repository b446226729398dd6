// BullMQ. A job is known by its queue's own id, so no message is changed on its way.

import { whenReached } from "./code/libraries.js";
import { callers, placeOfFunction, spell } from "./code/places.js";
import { noteRaised } from "./errors/failures.js";
import { hasHost } from "./link.js";
import { ownerOf, quietly, whenSettled, wrap, wrapOnce } from "./patching.js";
import { blindTo, list } from "./process.js";
import { wallMs } from "./setup.js";
import { context, current, noteUntraced, Unit } from "./unit.js";

/** @type {import("./code/libraries.js").Library} */
const BULLMQ = { name: "BullMQ", hides: "any" };
/** A processor throws these to be called again later. */
const POSTPONES = /^(Delayed|Waiting(Children)?|RateLimit)Error$/;

/** The attempts that have failed, until their worker has said what becomes of them. @type {WeakMap<object, Unit>} */
const failing = new WeakMap();

/** @param {any} job */
const identityOf = (job) => ({ queue: /** @type {const} */ ("bullmq"), key: `${job.queueQualifiedName ?? job.queueName}:${job.id}`, name: `${job.queueName}.${job.name}` });

/** @param {any} added a job, a list of them, or a flow's tree @returns {any[]} */
const jobsIn = (added) => (Array.isArray(added) ? added.flatMap(jobsIn) : added?.job ? [added.job, ...jobsIn(added.children ?? [])] : [added]);

/** @type {import("./patching.js").Instead} */
function add(original, queue, args) {
  const unit = current();
  if (!unit) return noteUntraced("a job", "any"), Reflect.apply(original, queue, args);
  if (unit.fault === "hand-over") return Promise.reject(new Error("Connection is closed."));
  if (unit.fault === "job-twice") return handOver(unit, original, queue, args).then(() => handOver(unit, original, queue, args));
  return handOver(unit, original, queue, args);
}

/** @param {Unit} unit @param {Function} original @param {unknown} queue @param {unknown[]} args */
function handOver(unit, original, queue, args) {
  const [at, source] = [wallMs(), spell(quietly("jobs", callers)()?.[0])];
  const adding = Reflect.apply(original, queue, args);
  const release = unit.hold();
  return whenSettled(adding, "jobs", (error, added) => {
    release();
    for (const job of error ? [] : jobsIn(added)) unit.add("started", "job", { ...identityOf(job), at, dueMs: job.delay ?? 0, source });
  });
}

/** @param {any} worker @param {any} job */
function beginAttempt(worker, job) {
  const place = placeOfFunction(worker.processFn);
  const unit = new Unit({ job: identityOf(job), handler: place && { file: place.file, line: place.line, name: worker.processFn.name || job.name } });
  if (typeof worker.childPool === "object") unit.blindTo(`the job ${job.name} runs in a sandboxed processor, which is not watched`, "any");
  unit.report();
  return unit;
}

/** @param {Unit} unit @param {Partial<Server.Attempt>} outcome */
function endAttempt(unit, outcome) {
  Object.assign(unit.head, { job: { ...unit.head.job, ...outcome }, ms: wallMs() - unit.head.began });
  unit.end();
}

/** @type {import("./patching.js").Instead} */
function process(original, worker, args) {
  const [job] = args;
  const unit = hasHost() ? quietly("jobs", beginAttempt)(worker, job) : undefined;
  if (!unit) return Reflect.apply(original, worker, args);
  const running = context.run({ unit }, async () => Reflect.apply(original, worker, args));
  return whenSettled(running, "jobs", (/** @type {any} */ error) => {
    if (!error) return endAttempt(unit, { end: "ok" });
    if (POSTPONES.test(error.name) || error.message === "bullmq:rateLimitExceeded") return endAttempt(unit, { end: "retry" });
    noteRaised(unit, error);
    failing.set(job, unit);
  });
}

/** @type {import("./patching.js").Instead} */
function handleFailed(original, worker, args) {
  const job = args[1];
  return whenSettled(Reflect.apply(original, worker, args), "jobs", () => {
    const unit = failing.get(job);
    if (unit && failing.delete(job)) endAttempt(unit, job.finishedOn ? { end: "failed" } : { end: "retry", retryMs: job.delay ?? 0 });
  });
}

/** @param {object} producer */
function watchProducer(producer) {
  for (const name of ["add", "addBulk"]) wrap(ownerOf(producer, name), name, add);
}

export function watchBullMq() {
  const inFile = (/** @type {string} */ name) => new RegExp(`/bullmq/dist/\\w+/classes/${name}\\.js$`);
  whenReached(BULLMQ, { file: inFile("queue"), statement: /this\.jobsOpts = / }, watchProducer);
  whenReached(BULLMQ, { file: inFile("flow-producer"), statement: /this\.opts = / }, watchProducer);
  whenReached(BULLMQ, { file: inFile("worker"), statement: /this\.id = / }, (worker) => {
    if (!ownerOf(worker, "handleFailed")) return void blindTo("the app uses a version of BullMQ that Reticle cannot watch", "any");
    wrapOnce(ownerOf(worker, "callProcessJob"), "callProcessJob", process);
    wrapOnce(ownerOf(worker, "handleFailed"), "handleFailed", handleFailed);
    list("works", "bullmq");
  });
}
