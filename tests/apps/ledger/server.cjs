// The same app, in part, with no Python in it.
const http = require("node:http");
const { Pool } = require("pg");

const pool = new Pool({ connectionString: process.env.DATABASE_URL });
const TOTALS = { "/order": 1999, "/cheap": 19 };
const PAGE = `<!doctype html><link rel="icon" href="data:,"><p></p>
<button onclick="fetch(location.href, {method: 'POST'}).then(() => (document.querySelector('p').textContent = 'Saved'))">Save</button>`;

http.createServer(async (request, response) => {
  const total = request.method === "POST" && TOTALS[request.url];
  await (total ? pool.query("insert into orders (user_id, total) values (1, $1)", [total]) : pool.query("select 1"));
  response.setHeader("Content-Type", request.method === "POST" ? "application/json" : "text/html");
  response.end(request.method === "POST" ? "{}" : PAGE);
}).listen(Number(process.argv[2]), "127.0.0.1");
