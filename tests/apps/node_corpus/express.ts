import { PAGE, save } from "./cases.ts";

const { default: express } = await import(process.env.EXPRESS ?? "express");
const [app, router] = [express(), express.Router()];
const guarded = (handler) => (request, response, next) => handler(request, response).catch(next);

router.get("/:name/:twin", function show(_request, response) {
  response.send(PAGE);
});
router.post(
  "/:name/:twin",
  guarded(async ({ params }, response) => response.json({ saved: await save(params.name, params.twin) })),
);
router.put("/:name/:twin", guarded(async () => {}));
app.use("/cases", router);
app.use("/streamed/:name/:twin", async ({ method, params }, response) => {
  if (method === "GET") return void response.send(PAGE.replace("});", "}).then((answer) => answer.text());"));
  response.type("application/jsonl").write('{"0":[[0],[null,0,0]]}\n');
  if (params.name !== "refused") return void response.end(await save(params.name, params.twin));
  console.error("tRPC failed: the title is too short");
  response.end('[0,0,[[{"error":{"code":-32600,"message":"the title is too short"}}]]]\n');
});
app.use((_error, _request, response, _next) => response.status(500).end());
app.listen(Number(process.argv[2]), "127.0.0.1");
