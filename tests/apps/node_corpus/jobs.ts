import { Queue, Worker } from "bullmq";
import store from "./stores/pg.ts";

const connection = { url: process.env.REDIS_URL };

export const queue = new Queue("notes", { connection });
export const worker = process.argv[2] === "work" && new Worker("notes", (job) => store.insert(job.data.text), { connection });
if (worker) worker.on("ready", () => console.log("ready"));
