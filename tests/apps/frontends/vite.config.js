import { svelte } from "@sveltejs/vite-plugin-svelte";
import react from "@vitejs/plugin-react";
import vue from "@vitejs/plugin-vue";
import reticle from "../.reticle/vite.mjs";

export default {
  cacheDir: ".vite",
  plugins: [reticle(), react(), vue(), svelte()],
  build: { rollupOptions: { input: ["react.html", "vue.html", "svelte.html"] } },
};
