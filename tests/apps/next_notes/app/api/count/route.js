import { db, notes } from "../../../db";

export async function GET() {
  return Response.json({ count: await db.$count(notes) });
}
