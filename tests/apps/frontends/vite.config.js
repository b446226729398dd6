import { svelte } from "@sveltejs/vite-plugin-svelte";
import react from "@vitejs/plugin-react";
import vue from "@vitejs/plugin-vue";

const { default: reticle } = await import(process.env.RETICLE_PLUGIN);

export default {
  cacheDir: ".vite",
  plugins: [reticle(), react(), vue(), svelte()],
  build: { rollupOptions: { input: ["react.html", "vue.html", "svelte.html"] } },
};
