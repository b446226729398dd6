// For the client that create-t3-app generates. Its requests wait for each other, so that their reads come in one tick.

const http = require("node:http");
const { PrismaPg } = require("@prisma/adapter-pg");
const { PrismaClient } = require("./generated/prisma");

const db = new PrismaClient({ adapter: new PrismaPg({ connectionString: process.env.DATABASE_URL, max: 2 }) });
let turn;

const server = http.createServer(async (request, response) => {
  await (turn ??= new Promise((resolve) => setTimeout(resolve, 50)));
  turn = undefined;
  await db.post.findUnique({ where: { id: 1 } });
  await db.post.create({ data: { name: request.url } });
  response.end();
});
server.listen(process.argv[2]);
