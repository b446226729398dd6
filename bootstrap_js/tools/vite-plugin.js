// The Vite plugin: what the middleware does, for `vite serve`. The wheel ships it as vite.mjs.

import { AsyncLocalStorage } from "node:async_hooks";
import { existsSync, readFileSync, realpathSync, writeFileSync } from "node:fs";
import { createRequire } from "node:module";
import { dirname, join, relative } from "node:path";

const ROUTE = "/__reticle/";
const LOOPBACK = /^(localhost|.+\.localhost|(::ffff:)?127(\.\d+){3}|\[?::1\]?)$/i;
const FORWARDING = ["forwarded", "x-forwarded-for", "x-forwarded-host", "x-forwarded-proto", "x-real-ip", "via"];
const ELEMENT = 1;
const NATIVE_TAG = 0;

/** @typedef {import("node:http").IncomingMessage} Request */

/** @param {string} name */
const asset = (name) => readFileSync(new URL(name, import.meta.url), "utf8").trim();

/** The same rule as the host's. @param {string} start */
function findProject(start) {
  if (process.env.RETICLE_PROJECT) return process.env.RETICLE_PROJECT;
  for (const marker of [".reticle", ".git"]) {
    for (let folder = start, child = ""; folder !== child; [folder, child] = [dirname(folder), folder]) {
      if (existsSync(join(folder, marker))) return folder;
    }
  }
  return start;
}

/** @param {string} root */
function pageConfig(root) {
  const folder = join(findProject(root), ".reticle");
  try {
    writeFileSync(join(folder, "waiting"), "");
    return JSON.parse(readFileSync(join(folder, "host.json"), "utf8")).page;
  } catch {
    return {}; // No host is running.
  }
}

/** @param {Request} request @param {string[]} origins @returns {string | undefined} its origin, if it may be served */
function servedOrigin({ socket, headers }, origins) {
  const address = `${"encrypted" in socket ? "https" : "http"}://${headers[":authority"] ?? headers.host}`;
  if (!URL.canParse(address) || address.includes("@") || FORWARDING.some((name) => name in headers)) return undefined;
  const { origin, hostname } = new URL(address);
  return LOOPBACK.test(socket.remoteAddress ?? "") && (LOOPBACK.test(hostname) || origins.includes(origin)) ? origin : undefined;
}

/** @param {Request} request @param {string} origin @param {string} root @returns {[number, string, string]} */
function answer({ url = "", headers }, origin, root) {
  const name = url.split("?")[0].split(ROUTE).at(-1);
  if ((headers.origin ?? origin) !== origin || /^(cross|same)-site$/.test(String(headers["sec-fetch-site"]))) return [403, "text/plain", ""];
  if (name === "config") return [200, "application/json", JSON.stringify(pageConfig(root))];
  if (name === "worker.js") return [200, "text/javascript", asset(name)];
  if (name !== "bootstrap.js") return [404, "text/plain", ""];
  const options = JSON.stringify({ base: ROUTE, via: "middleware", origins: [origin] });
  return [200, "text/javascript", `(()=>{${asset(name)};bootstrap.start(${options})})();`];
}

/** Vue knows a component's file but not an element's line. Nothing moves to another line. @param {string} code @param {string} file @param {string} root */
function stampVue(code, file, root) {
  const { template } = createRequire(join(root, "package.json"))("vue/compiler-sfc").parse(code).descriptor;
  const path = relative(realpathSync(findProject(root)), file).replaceAll("\\", "/").replaceAll('"', "&quot;");
  /** @param {any} node */
  function visit(node) {
    for (const child of node.children?.toReversed() ?? []) visit(child);
    if (node.type !== ELEMENT || node.tagType !== NATIVE_TAG || node.tag === "template") return;
    const { offset, line, column } = node.loc.start;
    const at = offset + 1 + node.tag.length;
    code = `${code.slice(0, at)} data-reticle-source="${path}:${line}:${column - 1}"${code.slice(at)}`;
  }
  if (template?.ast && !template.lang) visit(template.ast);
  return code;
}

/** @param {{origins?: string[]}} options the dev server's origins, besides loopback */
export default function reticle({ origins = [] } = {}) {
  const served = new AsyncLocalStorage();
  let root = "";
  return {
    name: "reticle",
    enforce: "pre",
    /** @param {unknown} _config @param {{command: string, mode: string, isPreview?: boolean}} run */
    apply: (_config, { command, mode, isPreview }) =>
      command === "serve" && mode !== "test" && !isPreview && /^(0|false|no|)$/i.test(process.env.RETICLE_DISABLE ?? ""),
    config: () => ({ server: { watch: { ignored: ["**/.reticle/**"] } } }),
    /** @param {any} server */
    configureServer(server) {
      root = server.config.root;
      server.middlewares.use((/** @type {Request} */ request, /** @type {import("node:http").ServerResponse} */ response, /** @type {() => void} */ next) => {
        const origin = servedOrigin(request, origins);
        if (!origin || !request.url?.startsWith(ROUTE)) return served.run(origin, next);
        const [status, type, body] = answer(request, origin, root);
        response.writeHead(status, { "Content-Type": type, "Cache-Control": "no-store", "Cross-Origin-Embedder-Policy": "credentialless" });
        return response.end(body);
      });
    },
    transformIndexHtml: {
      order: "post",
      handler: () => (served.getStore() ? [{ tag: "script", attrs: { src: `${ROUTE}bootstrap.js` }, injectTo: "head-prepend" }] : []),
    },
    /** @param {string} code @param {string} id */
    transform(code, id) {
      if (/[?&]worker_file&type=module/.test(id)) return { code: `(()=>{${asset("app-worker.js")}})();${code}`, map: null };
      return id.endsWith(".vue") && !id.includes("node_modules") ? { code: stampVue(code, id, root), map: null } : null;
    },
  };
}
