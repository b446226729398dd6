import { boolean, pgTable, serial, text } from "drizzle-orm/pg-core";
import { drizzle } from "drizzle-orm/postgres-js";
import postgres from "postgres";

export const notes = pgTable("note", { id: serial().primaryKey(), title: text(), done: boolean() });

function connect() {
  return drizzle(postgres(process.env.DATABASE_URL, { max: 2 }));
}

export const db = connect();
