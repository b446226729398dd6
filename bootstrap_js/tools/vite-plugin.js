// The Vite plugin: what the middleware does, for `vite serve`. The wheel ships it as vite.mjs.

import { AsyncLocalStorage } from "node:async_hooks";
import { realpathSync } from "node:fs";
import { createRequire } from "node:module";
import { join, relative } from "node:path";
import { fileURLToPath } from "node:url";
import { ROUTE, Site } from "../node/http/site.js";
import { findProject, isDisabled } from "../node/project.js";

const ASSETS = fileURLToPath(new URL(".", import.meta.url));
const ELEMENT = 1;
const NATIVE_TAG = 0;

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
  const site = new Site("", ASSETS, origins);
  let root = "";
  return {
    name: "reticle",
    enforce: "pre",
    /** @param {unknown} _config @param {{command: string, mode: string, isPreview?: boolean}} run */
    apply: (_config, { command, mode, isPreview }) =>
      command === "serve" && mode !== "test" && !isPreview && !isDisabled(),
    config: () => ({ server: { watch: { ignored: ["**/.reticle/**"] } } }),
    /** @param {any} server */
    configureServer(server) {
      root = server.config.root;
      site.project = findProject(root);
      server.middlewares.use(
        (/** @type {import("node:http").IncomingMessage} */ request, /** @type {import("node:http").ServerResponse} */ response, /** @type {() => void} */ next) =>
          site.serve(request, response) || served.run(site.servedOrigin(request), next),
      );
    },
    transformIndexHtml: {
      order: "post",
      handler: () => (served.getStore() ? [{ tag: "script", attrs: { src: `${ROUTE}bootstrap.js` }, injectTo: "head-prepend" }] : []),
    },
    /** @param {string} code @param {string} id */
    transform(code, id) {
      if (/[?&]worker_file&type=module/.test(id)) return { code: `(()=>{${site.asset("app-worker.js")}})();${code}`, map: null };
      return id.endsWith(".vue") && !id.includes("node_modules") ? { code: stampVue(code, id, root), map: null } : null;
    },
  };
}
