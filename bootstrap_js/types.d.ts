/** A window, a frame's window or a worker's scope. Taps reach APIs that not every one has. */
type Scope = Window & typeof globalThis & Record<string, any>;

/** Where a piece of work came from. */
interface Cause {
  /** An action's id, a document's id (its start-up) or "user". */
  origin: string;
  /** `lost`: the chain is unknown, and `origin` is merely the newest one at that moment. */
  trace: "direct" | "poll" | "lost";
  /** The delay of the last timer in the chain, and how often in a row it was used. */
  delay?: number;
  laps?: number;
}

/** Work that has been scheduled and has not run yet. */
interface PendingWork {
  origin: string;
  trace: Cause["trace"];
  kind: string;
  dueMs: number;
  id?: string;
}

/** Set by the bundler. */
declare const BUILD: string;

type Source = ReticleSource;

/** Our own adapters may leave the source to be looked up only when it is wanted. */
interface Adapter extends Omit<ReticleAdapter, "identify"> {
  identify(element: Element): (ReticleOrigin & { findSource?: () => Promise<Source | undefined> }) | null;
}

/** The extension APIs. */
declare const chrome: any;
declare module "pyodide/pyodide.asm.mjs";
