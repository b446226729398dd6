/** A window, a frame's window or a worker's scope. Taps reach APIs that not every one has. */
type Scope = Window & typeof globalThis & Record<string, any>;

/** Where a piece of work came from. */
interface Cause extends Wire.Trail {
  /** The delay of the last timer in the chain, and how often in a row it was used. */
  delay?: number;
  run?: number;
}

/** An element of a picture. Each number that stands for a text is an index into the picture's strings. */
interface Copied {
  tag: string;
  attrs: number[];
  children?: (Copied | number)[];
  svg?: true;
  value?: number;
  /** Checked, or selected. */
  on?: true;
  image?: number;
  size?: [number, number];
  /** In the top layer. */
  onTop?: true;
  scroll?: [number, number];
  /** Its shadow root, or a frame's document. */
  root?: CopiedRoot;
  target?: true;
}

interface CopiedRoot {
  /** Each one's key and media. */
  sheets: [number, string][];
  children: (Copied | number)[];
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
