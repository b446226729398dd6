import { useQuery } from "@tanstack/react-query";
import { useState } from "react";
import { useDispatch } from "react-redux";
import { create } from "zustand";

const useBears = create(() => ({ bears: 0 }));

export function Counter() {
  const [count, setCount] = useState(0);
  const dispatch = useDispatch();
  const { bears } = useBears();
  useQuery({ queryKey: ["greeting", 1], queryFn: () => "hello" });
  function add() {
    setCount(count + 1);
    dispatch({ type: "add" });
    useBears.setState({ bears: bears + 1 });
  }
  return (
    <main>
      <p>Count {count}</p>
      <button onClick={add}>Add</button>
    </main>
  );
}
