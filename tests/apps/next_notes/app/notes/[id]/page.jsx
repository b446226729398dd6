import { eq } from "drizzle-orm";
import { notFound } from "next/navigation";
import { db, notes } from "../../../db";
import { finishNote, removeNote, shareNote } from "../../actions";

export default async function Note({ params }) {
  const id = Number((await params).id);
  const [note] = await db.select().from(notes).where(eq(notes.id, id));
  if (!note) notFound();
  return (
    <main>
      <h1>{note.title}</h1>
      <form>
        <button formAction={finishNote.bind(null, id)}>Finish</button>
        <button formAction={shareNote.bind(null, note.title)}>Share</button>
        <button formAction={removeNote.bind(null, id)}>Delete</button>
      </form>
    </main>
  );
}
