import Link from "next/link";
import { db, notes } from "../db";
import { addNote } from "./actions";

export default async function Notes() {
  const all = await db.select().from(notes).orderBy(notes.id);
  return (
    <main>
      <h1>Notes</h1>
      <ul>
        {all.map((note) => (
          <li key={note.id}>
            <Link href={`/notes/${note.id}`}>{note.title}</Link> {note.done ? "done" : "open"}
          </li>
        ))}
      </ul>
      <form action={addNote}>
        <label>
          Title <input name="title" required />
        </label>
        <button>Add</button>
      </form>
    </main>
  );
}
