import Fastify from "fastify";
import { PAGE, save } from "./cases.ts";

const app = Fastify();
app.get("/cases/:name/:twin", function show(_request, reply) {
  reply.type("text/html").send(PAGE);
});
app.post("/cases/:name/:twin", async ({ params }: any) => ({ saved: await save(params.name, params.twin) }));
await app.listen({ port: Number(process.argv[2]), host: "127.0.0.1" });
