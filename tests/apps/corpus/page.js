// What every page of the corpus can use.
Object.assign(globalThis, {
  $one: (selector) => document.querySelector(selector),
  say: (text) => (document.querySelector("#out").textContent = text),
  sleep: (ms) => new Promise((resolve) => setTimeout(resolve, ms)),
  /** The server answers as the options say: status, delay, body, failFirst. */
  api: (name, options = {}) => `/api/${name}?${new URLSearchParams(options)}`,
  save: (options, body = '{"title":"Milk"}') => fetch(api("save", options), { method: "POST", body }),
  poll: (name, options, init) => setInterval(() => fetch(api(name, options), init), 40),
  xhr: (url) =>
    new Promise((resolve) => {
      const request = new XMLHttpRequest();
      request.open("POST", url);
      request.onloadend = resolve;
      request.send("x");
    }),
  store(state) {
    const listeners = [];
    const made = {
      getState: () => state,
      subscribe: (listener) => listeners.push(listener),
      set(change) {
        state = { ...state, ...change };
        listeners.forEach((listener) => listener());
      },
    };
    globalThis.reticle.registerStore("app", made);
    return made;
  },
  database: () =>
    new Promise((resolve) => {
      const request = indexedDB.open(`notes${Math.random()}`);
      request.onupgradeneeded = () => request.result.createObjectStore("notes");
      request.onsuccess = () => resolve(request.result);
    }),
  fail() {
    throw new Error("boom");
  },
});
