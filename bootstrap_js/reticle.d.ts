/** The page API. It is absent in production: call it as `globalThis.reticle?.signal(...)`. */
interface ReticleSource {
  file: string;
  line?: number;
  column?: number;
}

interface ReticleOrigin {
  /** Innermost first. */
  componentStack: string[];
  source?: ReticleSource;
}

interface ReticleAdapter {
  name: string;
  identify(element: Element): ReticleOrigin | null;
  readState?(element: Element): object | null;
}

interface Reticle {
  /** Teach Reticle a framework. The first adapter that answers wins. */
  registerAdapter(adapter: ReticleAdapter): void;
  /** Say that something happened. Fire it where the change is committed. */
  signal(name: string, data?: unknown): void;
  /** The page is not settled until this promise is. Returns it. */
  busy<T>(promise: T): T;
  /** Report one state change. */
  state(name: string, value: unknown): void;
  /**
   * `source` is a getter, anything with `getState` and `subscribe`, a Svelte or Pinia store,
   * an XState actor or a TanStack Query client.
   */
  registerStore(name: string, source: unknown, subscribe?: (notify: () => void) => unknown): void;
  unregisterStore(name: string): void;
  storeNames(): string[];
  registerCapabilities(capabilities: {
    testids?: string[];
    signals?: string[];
    stores?: string[];
    flows?: { name: string; steps: string[] }[];
  }): void;
  /** Hide dev widgets from the probe. */
  setIgnoreSelectors(selectors: string[]): void;
}

declare var reticle: Reticle | undefined;
