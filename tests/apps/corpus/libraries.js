// Bundled when the corpus starts.
import * as Query from "@tanstack/react-query";
import axios from "axios";
import jQuery from "jquery";
import * as React from "react";
import { createRoot } from "react-dom/client";

const h = React.createElement;
const mount = (App) =>
  createRoot(document.querySelector("#root")).render(h(Query.QueryClientProvider, { client: new Query.QueryClient() }, h(App)));
Object.assign(globalThis, { Query, axios, jQuery, React, h, mount });
