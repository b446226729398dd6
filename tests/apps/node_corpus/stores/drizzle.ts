import { eq } from "drizzle-orm";
import { pgTable, serial, text } from "drizzle-orm/pg-core";
import { drizzle } from "drizzle-orm/postgres-js";
import postgres from "postgres";
import { POSTGRES, type Store } from "./store.ts";

const note = pgTable("note", { id: serial().primaryKey(), text: text() });
const db = drizzle(postgres(POSTGRES), { schema: { note } });

export default {
  insert: async (text) => db.insert(note).values({ text }),
  update: async (text, to) => db.update(note).set({ text: to }).where(eq(note.text, text)),
  find: async (text) => db.query.note.findMany({ where: eq(note.text, text) }), // A select.
  transaction: (work) => db.transaction((own) => work({ insert: async (text) => own.insert(note).values({ text }) })),
} satisfies Store;
