// Makes each of JavaScript's ways to read the date give another one, in a page or in Node.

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

/** @param {() => number} now */
export function moveDates(now) {
  moveDate(now);
  moveFormats(now);
  moveTemporal(now);
}
