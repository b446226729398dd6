// A form's fields hide its properties of the same name: https://html.spec.whatwg.org/#dom-form-nameditem

/** @type {ProxyHandler<any>} */
const PAST_FIELDS = {
  get(form, name) {
    const value = Reflect.get(Object.getPrototypeOf(form), name, form);
    return typeof value === "function" ? value.bind(form) : value;
  },
};

/** For reading properties and calling methods. It is not the node, so never keep or compare it. @template T @param {T} node @returns {T} */
export const plain = (node) => (/** @type {any} */ (node)?.[Symbol.toStringTag] === "HTMLFormElement" ? new Proxy(node, PAST_FIELDS) : node);
