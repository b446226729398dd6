// Libraries that the agent does not follow. Once the app has loaded one, what it could do is never absent.

import { listeners } from "./code/scripts.js";
import { blindTo } from "./process.js";

/** @type {Partial<Record<Server.Sort, string>>} */
const LIBRARIES = {
  sql: `@aws-sdk/client-dynamodb @clickhouse/client @databases/sqlite @duckdb/node-api @electric-sql/pglite @google-cloud/firestore
    @libsql/hrana-client @neondatabase/serverless @planetscale/database @seald-io/nedb @supabase/postgrest-js @vercel/postgres
    @vscode/sqlite3 cassandra-driver classic-level convex duckdb edgedb firebase-admin gel lmdb mariadb mongodb mssql mysql mysql2 nedb
    neo4j-driver node-sqlite3-wasm oracledb pg-native pocketbase pouchdb sql.js sqlite3 surrealdb tedious`,
  mail: "emailjs sendmail",
  call: "@grpc/grpc-js node-libcurl",
  any: `@aws-sdk/client-sqs @google-cloud/pubsub @google-cloud/tasks @temporalio/client @trigger.dev/sdk @upstash/qstash agenda amqplib
    bee-queue bree bull graphile-worker inngest kafkajs kue nats pg-boss`,
};
const SORTS = new Map(Object.entries(LIBRARIES).flatMap(([sort, names]) => names.split(/\s+/).map((name) => [name, /** @type {Server.Sort} */ (sort)])));
/** `@libsql/client` loads its client for servers even to open a file. */
const ONLY_WITH_A_URL = "@libsql/hrana-client";

export function watchForUnwatched() {
  listeners.library.push(({ path }) => {
    const name = /.*\/node_modules\/((?:@[^/]+\/)?[^/]+)\//.exec(path)?.[1] ?? "";
    const sort = SORTS.get(name);
    if (name === ONLY_WITH_A_URL && !Object.values(process.env).some((value) => /^libsql:\/\/|\.turso\.io/.test(value ?? ""))) return;
    if (sort && SORTS.delete(name)) blindTo(`the app uses ${name}, which Reticle does not watch`, sort);
  });
}
