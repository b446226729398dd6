<script>
  let count = $state(0);
</script>

<main>
  <p>Count {count}</p>
  <button onclick={() => count++}>Add</button>
</main>
