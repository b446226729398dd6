import { Kysely, PostgresDialect } from "kysely";
import pg from "pg";
import { POSTGRES, type Store } from "./store.ts";

const db = new Kysely<any>({ dialect: new PostgresDialect({ pool: new pg.Pool(POSTGRES) }) });

export default {
  insert: (text) => db.insertInto("note").values({ text }).execute(),
  update: (text, to) => db.updateTable("note").set({ text: to }).where("text", "=", text).execute(),
  find: (text) => db.selectFrom("note").selectAll().where("text", "=", text).execute(),
  transaction: (work) => db.transaction().execute((own) => work({ insert: (text) => own.insertInto("note").values({ text }).execute() })),
} satisfies Store;
