// What the cases need of a database. Each other file here does it with one library.

export interface Notes {
  insert(text: string | null): Promise<unknown>;
}

export interface Store extends Notes {
  update(text: string, to: string): Promise<unknown>;
  find(text: string): Promise<unknown>;
  /** It rolls back if the work throws. */
  transaction(work: (notes: Notes) => Promise<unknown>): Promise<unknown>;
}

export const POSTGRES = { host: "127.0.0.1", port: Number(process.env.PG_PORT), user: "postgres", database: "postgres", max: 2 };
export const SQLITE_TABLE = "create table if not exists note (id integer primary key, text text not null unique, made default current_timestamp)";
