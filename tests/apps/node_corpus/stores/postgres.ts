import { POSTGRES, type Store } from "./store.ts";

const { default: postgres } = await import(process.env.POSTGRES_JS ?? "postgres");
const sql = postgres(POSTGRES);

export default {
  insert: async (text) => await sql`insert into note (text) values (${text})`,
  update: async (text, to) => await sql`update note set text = ${to} where text = ${text}`,
  find: async (text) => await sql`select * from note where text = ${text}`,
  transaction: (work) => sql.begin((own) => work({ insert: (text) => own`insert into note (text) values (${text})` })),
} satisfies Store;
