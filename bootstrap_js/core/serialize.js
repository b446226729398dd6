// Turns any value into bounded JSON data, and says whether it was cut.

export const SHOWN = { depth: 8, items: 200, chars: 65536, values: 5000 };
export const EXACT = { depth: 32, items: 20000, chars: 1000000, values: 100000 };

/** @param {unknown} value */
export const kindOf = (value) => Object.prototype.toString.call(value).slice(8, -1);

/** @param {any} value @returns {value is Error} */
export const isError = (value) => value instanceof Error || ["Error", "DOMException"].includes(kindOf(value));

/** @param {unknown} root @param {typeof SHOWN} limits @returns {{value: unknown, cut: boolean}} */
export function serialize(root, limits = SHOWN) {
  let cut = false;
  let valuesLeft = limits.values;
  let charsLeft = limits.chars * 2;
  const parents = new Set();

  /** @template T @param {Iterable<T>} items */
  function firstOf(items) {
    const kept = [];
    for (const item of items) {
      if (kept.length >= limits.items || valuesLeft-- <= 0) {
        cut = true;
        break;
      }
      kept.push(item);
    }
    return kept;
  }

  /** @param {any} owner @param {string} key @param {number} depth */
  function member(owner, key, depth) {
    try {
      return visit(owner[key], depth);
    } catch {
      return "[unreadable]";
    }
  }

  /** @param {any} value @param {number} depth @returns {unknown} */
  function contents(value, depth) {
    const kind = kindOf(value);
    if (kind === "Map") {
      return Object.fromEntries(firstOf(value).map(([key, item]) => [String(key), visit(item, depth)]));
    }
    if (Array.isArray(value) || kind === "Set") return firstOf(value).map((item) => visit(item, depth) ?? null);
    return Object.fromEntries(firstOf(Object.keys(value)).map((key) => [key, member(value, key, depth)]));
  }

  /** @param {any} value @param {number} depth @returns {unknown} */
  function visit(value, depth) {
    if (typeof value === "string") {
      const kept = value.slice(0, Math.min(limits.chars, charsLeft));
      charsLeft -= kept.length;
      cut ||= kept.length < value.length;
      return kept;
    }
    if (typeof value === "function") return undefined;
    if (typeof value === "bigint" || typeof value === "symbol") return String(value);
    if (value === null || typeof value !== "object") return value;
    if (isError(value)) return { name: value.name, message: visit(value.message, depth) };
    if (["Date", "URL"].includes(kindOf(value))) return value.toJSON();
    if (typeof Node !== "undefined" && value instanceof Node) return `<${value.nodeName.toLowerCase()}>`;
    if (parents.has(value)) return "[circular]";
    if (depth >= limits.depth) {
      cut = true;
      return "[cut]";
    }
    parents.add(value);
    const result = contents(value, depth + 1);
    parents.delete(value);
    return result;
  }

  return { value: member({ root }, "root", 0) ?? null, cut };
}
