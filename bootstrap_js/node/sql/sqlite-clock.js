// Gives SQLite the stage's date. Each of its date functions is replaced by one that spells 'now' out, and asks it.

const KEYWORDS = { current_timestamp: "datetime", current_date: "date", current_time: "time" };
const FUNCTIONS = ["date", "time", "datetime", "julianday", "strftime", "unixepoch"];
const JULIAN_DAY_OF_1970 = 2440587.5;
const DAY_MS = 86_400_000;

/** @param {string} name @param {unknown[]} given */
function withNowSpelt(name, given) {
  const at = name === "strftime" ? 1 : 0;
  const word = given.length === at ? "now" : String(given[at]).toLowerCase();
  if (!["now", "subsec", "subsecond"].includes(word)) return given;
  return given.toSpliced(at, 1, JULIAN_DAY_OF_1970 + Date.now() / DAY_MS, ...(word === "now" ? [] : [word]));
}

/** @param {any} database @param {() => any} openPlain opens one in memory that nothing follows */
export function holdClock(database, openPlain) {
  /** @type {any} */
  let plain;
  /** @param {string} name @param {unknown[]} given */
  function call(name, given) {
    const values = withNowSpelt(name, given);
    const { value } = (plain ??= openPlain()).prepare(`select ${name}(${values.map(() => "?")}) as value`).get(...values);
    // A number would be stored as a real one.
    return name === "unixepoch" && Number.isInteger(value) ? BigInt(value) : value;
  }
  // An index or a generated column may use only a function that is said to be deterministic.
  const options = { deterministic: true, varargs: true };
  try {
    for (const [name, meant] of [...Object.entries(KEYWORDS), ...FUNCTIONS.map((each) => [each, each])]) {
      database.function(name, options, (/** @type {unknown[]} */ ...given) => call(meant, given));
    }
  } catch {
    // libSQL takes no functions, so a stage does not hold the clock of an app that has it.
  }
}
