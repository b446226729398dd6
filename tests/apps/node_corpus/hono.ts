import { serve } from "@hono/node-server";
import { Hono } from "hono";
import { PAGE, save } from "./cases.ts";

const cases = new Hono();
cases.get("/:name/:twin", function show(context) {
  return context.html(PAGE);
});
cases.post("/:name/:twin", async (context) => context.json({ saved: await save(context.req.param("name"), context.req.param("twin")) }));
serve({ fetch: new Hono().route("/cases", cases).fetch, port: Number(process.argv[2]), hostname: "127.0.0.1" });
