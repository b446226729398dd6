<script setup>
import { defineStore } from "pinia";

const counter = defineStore("counter", { state: () => ({ count: 0 }) })();
</script>

<template>
  <main>
    <p>Count {{ counter.count }}</p>
    <button @click="counter.count++">Add</button>
  </main>
</template>
