import knex from "knex";
import { POSTGRES, type Store } from "./store.ts";

const db = knex({ client: "pg", connection: POSTGRES, pool: { min: 0, max: 2 } });

export default {
  insert: async (text) => db("note").insert({ text }),
  update: async (text, to) => db("note").where({ text }).update({ text: to }),
  find: async (text) => db("note").select().where({ text }),
  transaction: (work) => db.transaction((own) => work({ insert: async (text) => own("note").insert({ text }) })),
} satisfies Store;
