// Carries text between pages, the probe and hosts. The shared worker has one host; the extension may have several.

const MAX_WAITING_CHARS = 8_000_000;
/** A document that comes back from the back-forward cache speaks on its old port, so old ones are kept. */
const MAX_PAGES = 200;

/** @typedef {{post: (text: string) => void, choose: () => HostLink | undefined, host?: HostLink}} Page */
/** @type {Map<string, Page>} */
const pages = new Map();
/** @type {[string, string][]} What pages said while no host listened, oldest first. */
let waiting = [];
let waitingChars = 0;

/** @param {string} name */
export function hostOf(name) {
  const page = pages.get(name);
  if (page && !page.host?.isOpen) page.host = page.choose();
  return page?.host?.isOpen ? page.host : undefined;
}

/** @param {string} name @param {string} text */
function fromPage(name, text) {
  const host = hostOf(name);
  if (host) return host.relay(name, text);
  waiting.push([name, text]);
  waitingChars += text.length;
  // The host finds the gap in the events' numbers.
  while (waitingChars > MAX_WAITING_CHARS) waitingChars -= waiting.shift()?.[1].length ?? 0;
}

/** @param {string} name @param {Page["post"]} post @param {Page["choose"]} choose @returns {(text: string) => void} takes what the page says */
export function admit(name, post, choose) {
  pages.set(name, { post, choose });
  if (pages.size > MAX_PAGES) pages.delete(/** @type {string} */ (pages.keys().next().value));
  return (text) => fromPage(name, text);
}

/** The page can no longer be reached. @param {string} name */
export function forget(name) {
  const page = pages.get(name);
  if (page) page.post = () => {};
  waiting = waiting.filter(([from]) => from !== name);
  waitingChars = waiting.reduce((sum, [, text]) => sum + text.length, 0);
  hostOf(name)?.relay(name, '{"kind":"bye"}');
}

export class HostLink {
  /** @type {((from: string, text: string) => string) | null} */
  #receive = null;
  #closed = false;

  /** @param {string} name @param {(text: string) => void} send to the host */
  constructor(name, send) {
    this.name = name;
    this.send = send;
  }

  get isOpen() {
    return this.#receive !== null && !this.#closed;
  }

  /** @param {import("./boot.js").Probe} probe @param {string} welcome the host's first message */
  async open(probe, welcome) {
    await probe.install_plugins(this.name, welcome);
    const unserved = [...pages.keys()].filter((name) => !hostOf(name));
    this.#receive = probe.receiver(this.name);
    this.fromHost(welcome);
    const said = waiting;
    [waiting, waitingChars] = [[], 0];
    for (const [from, text] of said) fromPage(from, text);
    for (const name of unserved) if (hostOf(name)) pages.get(name)?.post("introduce");
  }

  /** @param {string} from @param {string} text */
  relay(from, text) {
    for (const line of this.#receive?.(from, text).split("\n").filter(Boolean) ?? []) {
      const gap = line.indexOf(" ");
      const [to, message] = [line.slice(0, gap), line.slice(gap + 1)];
      if (to === "host") this.send(message);
      else pages.get(to)?.post(message);
    }
  }

  /** @param {string} text */
  fromHost(text) {
    this.relay("host", text);
  }

  close() {
    this.#closed = true;
  }
}
