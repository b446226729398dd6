import { useState } from "react";
import { createRoot } from "react-dom/client";

function Counter() {
  const [count, setCount] = useState(0);
  return (
    <main>
      <p>Count {count}</p>
      <button onClick={() => setCount(count + 1)}>Add</button>
    </main>
  );
}

createRoot(document.querySelector("#app")).render(<Counter />);
