"use server";

import { eq } from "drizzle-orm";
import { revalidatePath } from "next/cache";
import { redirect } from "next/navigation";
import { after } from "next/server";
import nodemailer from "nodemailer";
import { db, notes } from "../db";

export async function addNote(form) {
  const title = form.get("title").trim();
  try {
    await db.insert(notes).values({ title });
  } catch {}
  revalidatePath("/");
}

export async function finishNote(id) {
  await db.update(notes).set({ done: true }).where(eq(notes.id, id));
  redirect("/");
}

export async function shareNote(title) {
  const transport = nodemailer.createTransport({ host: "localhost", port: 2525 });
  after(() => transport.sendMail({ from: "notes@example.test", to: "ada@example.test", subject: `Note: ${title}`, text: "Have a look." }));
}

export async function removeNote(id) {
  await db.delete(notes).where(eq(notes.id, id));
  redirect("/");
}
