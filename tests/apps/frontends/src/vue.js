import { createPinia } from "pinia";
import { createApp } from "vue";
import Counter from "./Counter.vue";

createApp(Counter).use(createPinia()).mount("#app");
