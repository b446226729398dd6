async function order() {
  const body = JSON.stringify({ note: document.querySelector("#note").value });
  const answer = await fetch("/orders", { method: "POST", headers: { "Content-Type": "application/json" }, body });
  document.querySelector("[role=status]").textContent = `Saved as ${(await answer.json()).code}`;
}

document.querySelector("#order").addEventListener("click", order);
