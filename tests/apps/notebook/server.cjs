// A back end with no agent. It keeps notes in files, sends mail over SMTP, and says "Saved" whatever happened.

const fs = require("node:fs");
const http = require("node:http");
const net = require("node:net");

const [port, smtpPort, elsewhere] = process.argv.slice(2);
const post = (path) => `fetch('${path}', {method: 'POST'}).catch(() => {})`;
const BUTTONS = {
  Save: post("/save"),
  Remove: post("/remove"),
  Nothing: post("/nothing"),
  Invite: post("/invite"),
  Sync: post("/sync"),
  Tick: post("/tick"),
  Upload: post(`${elsewhere}/upload`),
  Count: `Promise.resolve(navigator.sendBeacon('${elsewhere}/count'))`,
};
const PAGE = Object.entries(BUTTONS)
  .map(([name, work]) => `<button onclick="${work}.then(() => said.textContent = 'Saved ${name}')">${name}</button>`)
  .join("");

function invite() {
  const body = `Subject: Join us\r\n\r\nOpen http://localhost:${port}/joined now\r\n.`;
  const lines = ["HELO app", "MAIL FROM:<app@example.test>", "RCPT TO:<ada@example.test>", "DATA", body, "QUIT"];
  const smtp = net.connect(smtpPort, "127.0.0.1");
  smtp.on("data", () => lines.length && smtp.write(`${lines.shift()}\r\n`));
}

const ACTIONS = {
  "/save"() {
    fs.writeFileSync("notes.json", '["Buy milk"]');
    fs.mkdirSync("uploads", { recursive: true });
    fs.writeFileSync(`uploads/${Math.random().toString(36).slice(2, 9)}.txt`, "attached");
    fs.appendFileSync("server.log", `${Date.now()}\n`);
  },
  "/remove": () => fs.rmSync("notes.json"),
  "/invite": invite,
  "/tick": () => void setInterval(() => fs.writeFileSync("ticks.json", String(Date.now())), 100),
  async "/sync"() {
    if (!(await fetch(`${elsewhere}/sync`, { method: "PUT" })).ok) throw new Error("not synced");
  },
};

http
  .createServer(async (request, response) => {
    try {
      await (request.url === "/partly" ? ACTIONS["/sync"]().catch(() => {}) : ACTIONS[request.url]?.());
      const page = request.url === "/joined" ? "Welcome" : `${PAGE}<p id="said" role="status"></p>`;
      response.writeHead(200, { "content-type": "text/html" }).end(request.method === "GET" ? `<!doctype html>${page}` : "");
    } catch {
      response.writeHead(500).end();
    }
  })
  .listen(port, "127.0.0.1");
