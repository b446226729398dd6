import { Counter } from "./Counter.jsx";

export default function Page() {
  return (
    <main>
      <h1>From the server</h1>
      <Counter />
    </main>
  );
}
