const Database = require("better-sqlite3");
const express = require("express");
const { priceOf } = require("./prices.js");

const db = new Database("shop.db");
db.exec("create table if not exists orders (id integer primary key, total integer, day text, made default current_date)");
const app = express();
const form = (name) => `<form method="post" action="/${name}"><button>${name}</button></form>`;

app.get("/", (request, response) => {
  response.cookie("seen", "yes", { expires: new Date(Date.now() + 60_000) });
  const { count } = db.prepare("select count(*) as count from orders").get();
  response.send(`<!doctype html><link rel="icon" href="data:,"><p>${count} orders</p><p>${request.headers.cookie}</p>${["order", "refund", "quote"].map(form).join("")}`);
});

app.post("/order", (request, response) => {
  const total = priceOf(request.query.member);
  db.prepare("insert into orders (total, day) values (?, ?)").run(total, new Date().toISOString().slice(0, 10));
  response.redirect("/");
});

app.post("/refund", async (_request, response) => {
  await fetch("https://pay.invalid/refunds", { method: "POST", body: JSON.stringify({ cents: 400 }) });
  response.redirect("/");
});

app.post("/quote", async (_request, response) => {
  await fetch("http://127.0.0.1:8000/quotes", { method: "POST" });
  response.redirect("/");
});

app.listen(3456);
