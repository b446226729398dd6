import { configureStore } from "@reduxjs/toolkit";
import { QueryClient, QueryClientProvider } from "@tanstack/react-query";
import { createRoot } from "react-dom/client";
import { Provider } from "react-redux";
import { Counter } from "./Counter.jsx";

const store = configureStore({ reducer: (state = { count: 0 }, { type }) => (type === "add" ? { count: state.count + 1 } : state) });

createRoot(document.querySelector("#app")).render(
  <Provider store={store}>
    <QueryClientProvider client={new QueryClient()}>
      <Counter />
    </QueryClientProvider>
  </Provider>,
);
