import pg from "pg";
import { POSTGRES, type Store } from "./store.ts";

export const pool = new pg.Pool(POSTGRES);

export default {
  insert: (text) => pool.query("insert into note (text) values ($1)", [text]),
  update: (text, to) => pool.query("update note set text = $1 where text = $2", [to, text]),
  find: (text) => new Promise((resolve) => pool.query("select * from note where text = $1", [text], resolve)),
  async transaction(work) {
    const client = await pool.connect();
    try {
      await client.query("begin");
      await work({ insert: (text) => client.query("insert into note (text) values ($1)", [text]) });
      await client.query("commit");
    } catch (error) {
      await client.query("rollback");
      throw error;
    } finally {
      client.release();
    }
  },
} satisfies Store;
