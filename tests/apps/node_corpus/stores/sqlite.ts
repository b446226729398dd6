import { SQLITE_TABLE, type Store } from "./store.ts";

const driver = await import(process.env.SQLITE_DRIVER ?? "better-sqlite3");
const db = new (driver.DatabaseSync ?? driver.default)("notes.db");
db.exec(SQLITE_TABLE);

const store: Store = {
  insert: async (text) => db.prepare("insert into note (text) values (?)").run(text),
  update: async (text, to) => db.prepare("update note set text = $to where text = $text").run({ to, text }),
  find: async (text) => db.prepare("select * from note where text = ?").all(text),
  async transaction(work) {
    db.exec("begin");
    try {
      await work(store);
      db.exec("commit");
    } catch (error) {
      db.exec("rollback");
      throw error;
    }
  },
};
export default store;
