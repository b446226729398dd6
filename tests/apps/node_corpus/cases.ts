// What a click on "Save" does. Each case has a bug, and a healthy twin.

import { execFileSync } from "node:child_process";
import { randomUUID } from "node:crypto";
import { writeFileSync } from "node:fs";
import { writeFile } from "node:fs/promises";
import http from "node:http";
import { connect } from "node:net";
import { setTimeout as sleep } from "node:timers/promises";
import type { Store } from "./stores/store.ts";

type Case = (store: Store, bug: boolean) => unknown;

const fresh = () => `private-${randomUUID()}`;
const pay = (bug: boolean) => `${process.env.PAY_URL}/pay/${bug ? 500 : 201}`;

async function sendReceipt(to: string) {
  const { default: nodemailer } = await import("nodemailer");
  const transport = nodemailer.createTransport({ host: "127.0.0.1", port: Number(process.env.SMTP_PORT) });
  await transport.sendMail({ from: "shop@example.test", to, subject: "Receipt", html: '<a href="http://shop.test/r?a=1&amp;b=2">You paid 19.99</a>' });
}

export const cases: Record<string, Case> = {
  async crashes(store, bug) {
    const order: any = bug ? undefined : { id: fresh() };
    await store.insert(order.id);
  },
  async swallowed(store, bug) {
    try {
      await store.insert(bug ? null : fresh());
    } catch (error) {
      console.error("Could not save", error);
    }
  },
  async swallowed_in_silence(store, bug) {
    try {
      await store.insert(bug ? null : fresh());
    } catch {}
  },
  async swallowed_by_a_callback(store, bug) {
    await store.insert(bug ? null : fresh()).catch(() => {});
  },
  async swallows_a_type_error(store, bug) {
    const form: any = bug ? {} : { title: fresh() };
    try {
      await store.insert(form.title.trim());
    } catch {}
  },
  async swallows_a_failed_file(_store, bug) {
    try {
      await writeFile(bug ? "no/such/folder.txt" : "written.txt", "");
    } catch {}
  },
  swallows_a_failed_file_at_once(_store, bug) {
    try {
      writeFileSync(bug ? "no/such/folder.txt" : "written.txt", "");
    } catch {}
  },
  async falls_back_on_bad_json(store) {
    let settings = {};
    try {
      settings = JSON.parse("{");
    } catch {}
    await store.insert(fresh() + Object.keys(settings));
  },
  async recovers_from_a_conflict(store) {
    const text = fresh();
    await store.insert(text);
    try {
      await store.insert(text);
    } catch (error: any) {
      if (!/23505|SQLITE/.test((error.cause ?? error).code)) throw error;
    }
  },
  async rolled_back(store, bug) {
    const saving = store.transaction(async (notes) => {
      await notes.insert(fresh());
      if (bug) throw new Error("out of stock");
    });
    await saving.catch(() => {});
  },
  async aborted_transaction(store, bug) {
    const saving = store.transaction(async (notes) => {
      await notes.insert(fresh());
      if (bug) await notes.insert(null).catch(() => {});
    });
    await saving.catch(() => {});
  },
  async missing_commit(_store, bug) {
    const client = await (await import("./stores/pg.ts")).pool.connect();
    await client.query("begin");
    await client.query("insert into note (text) values ($1)", [fresh()]);
    if (!bug) await client.query("commit");
    client.release(true);
  },
  async updates_nothing(store, bug) {
    const text = fresh();
    await store.insert(text);
    await store.update(bug ? "no such note" : text, fresh());
  },
  async inserts_twice(store, bug) {
    await Promise.all([fresh(), fresh()].slice(bug ? 0 : 1).map((text) => store.insert(text)));
  },
  async query_in_a_loop(store, bug) {
    for (let turn = 0; turn < (bug ? 12 : 1); turn += 1) await store.find(fresh());
  },
  async reads_then_writes(store) {
    const text = fresh();
    await store.find(text);
    await store.insert(text);
    await store.update(text, fresh());
  },
  timer_fails(store, bug) {
    const later: any = bug ? {} : store;
    setTimeout(() => later.insert(fresh()), 300);
  },
  promise_is_not_awaited(store, bug) {
    void sleep(300).then(() => store.insert(bug ? null : fresh()));
  },
  writes_much_later(store, bug) {
    setTimeout(() => store.insert(fresh()), bug ? 3_600_000 : 0).unref();
  },
  logs_an_error(_store, bug) {
    if (bug) console.error("the payment provider is down");
    else console.warn("the payment provider is slow");
  },
  async logs_with_winston(_store, bug) {
    const { default: winston } = await import("winston");
    winston.createLogger({ silent: true })[bug ? "error" : "info"]("charged"); // The log.
  },
  async logs_with_pino(_store, bug) {
    const { default: pino } = await import("pino");
    const logger = pino();
    if (bug) logger.error({ err: new RangeError("no such card") }, "not charged");
  },
  node_prints_a_warning(store) {
    process.emitWarning("this way is old", "DeprecationWarning");
    return store.insert(fresh());
  },
  async unsent_mail(_store, bug) {
    if (!bug) await sendReceipt("ada@example.test");
  },
  async refused_mail(_store, bug) {
    await sendReceipt(bug ? "nobody@example.test" : "ada@example.test").catch(() => {});
  },
  async fetch_fails(_store, bug) {
    await fetch(pay(bug), { method: "POST", body: JSON.stringify({ cents: 1999 }) });
  },
  http_call_fails: (_store, bug) => new Promise((done) => http.request(pay(bug), { method: "POST" }, (answer) => answer.resume().on("end", done)).end('{"cents":1999}')),
  async job_fails(_store, bug) {
    await (await import("./jobs.ts")).queue.add("save", { text: bug ? null : fresh() }, { attempts: 2 });
  },
  runs_a_child(store, bug) {
    return bug ? execFileSync("true") : store.insert(fresh());
  },
  speaks_its_own_protocol: () => new Promise((done) => connect(Number(process.env.SMTP_PORT), "127.0.0.1").end("\u0001save").resume().on("close", done)),
};

/** `STORE` names a file in `stores/`. */
export async function save(name: string, twin: string) {
  await cases[name]((await import(`./stores/${process.env.STORE}.ts`)).default, twin === "bug");
}

export const PAGE = `<!doctype html><link rel="icon" href="data:,"><button>Save</button><p></p>
<script>document.querySelector("button").onclick = async () => {
  await fetch(location.href, {method: "POST"});
  document.querySelector("p").append("Saved");
}</script>`;

process.on("unhandledRejection", () => {});
process.on("uncaughtException", () => {});
await import(`./stores/${process.env.STORE}.ts`);
