// Moves a page's date to that of its stage. It runs after the bootstrap, which keeps the real clock for itself.

const STATE = Symbol.for("reticle.clock");
const EXPIRES = /(;\s*expires\s*=)([^;]*)/i;

/** @param {() => number} now */
function moveDate(now) {
  Date.now = now;
  const moved = new Proxy(Date, {
    construct: (target, args, newTarget) => Reflect.construct(target, args.length ? args : [now()], newTarget),
    apply: (target) => new target(now()).toString(),
  });
  // oxlint-disable-next-line no-extend-native -- Some libraries tell a date by its constructor.
  Object.defineProperty(Date.prototype, "constructor", { value: moved });
  globalThis.Date = moved;
}

/** With no date, these format the present. @param {() => number} now */
function moveFormats(now) {
  const { prototype } = Intl.DateTimeFormat;
  const bound = /** @type {() => (date: unknown) => string} */ (Object.getOwnPropertyDescriptor(prototype, "format")?.get);
  const { formatToParts } = prototype;
  Object.defineProperty(prototype, "format", {
    get() {
      const format = bound.call(this);
      return (date = now()) => format(date);
    },
  });
  prototype.formatToParts = function (date = now()) {
    return formatToParts.call(this, date);
  };
}

/** @param {() => number} now */
function moveTemporal(now) {
  const { Temporal } = /** @type {any} */ (globalThis);
  if (!Temporal) return;
  const instant = () => Temporal.Instant.fromEpochMilliseconds(now());
  const zoned = (zone = Temporal.Now.timeZoneId()) => instant().toZonedDateTimeISO(zone);
  Object.assign(Temporal.Now, { instant, zonedDateTimeISO: zoned });
  for (const kind of ["Date", "Time", "DateTime"]) {
    Temporal.Now[`plain${kind}ISO`] = (/** @type {string | undefined} */ zone) => zoned(zone)[`toPlain${kind}`]();
  }
}

/** The browser ends a cookie by the real clock. @param {{offset: number}} state */
function keepCookies(state) {
  const set = /** @type {(text: string) => void} */ (Object.getOwnPropertyDescriptor(Document.prototype, "cookie")?.set);
  const real = (/** @type {string} */ whole, /** @type {string} */ name, /** @type {string} */ date) =>
    Number.isNaN(Date.parse(date)) ? whole : name + new Date(Date.parse(date) - state.offset).toUTCString();
  Object.defineProperty(Document.prototype, "cookie", {
    set(text) {
      set.call(this, String(text).replace(EXPIRES, real));
    },
  });
  const { prototype } = /** @type {any} */ (globalThis).CookieStore ?? {};
  const store = prototype?.set;
  if (!store) return;
  prototype.set = function (/** @type {any} */ cookie, /** @type {unknown[]} */ ...rest) {
    return store.call(this, cookie?.expires ? { ...cookie, expires: Number(cookie.expires) - state.offset } : cookie, ...rest);
  };
}

/** @param {number} offset milliseconds from the real time to the stage's */
export function move(offset) {
  const scope = /** @type {any} */ (globalThis);
  if (STATE in scope) return void (scope[STATE].offset = offset);
  const state = { offset };
  Object.defineProperty(scope, STATE, { value: state });
  const real = Date.now.bind(Date);
  const now = () => real() + state.offset;
  moveDate(now);
  moveFormats(now);
  moveTemporal(now);
  keepCookies(state);
}
