// Chromium can lose a tab's first load for good, if an extension that watches requests is installed meanwhile.

const LOOPBACK = /^https?:\/\/(localhost|[^/]+\.localhost|127\.0\.0\.1|\[::1\])(:\d+)?\//;

/** Only a tab that has shown no page yet is touched, so nothing of the person's is lost. */
export async function repeatFirstLoads() {
  for (const { id, url, pendingUrl = "" } of await chrome.tabs.query({})) {
    if (url || !LOOPBACK.test(pendingUrl)) continue;
    await chrome.tabs.update(id, { url: "about:blank" }); // A load of the same address would be taken for the lost one.
    await chrome.tabs.update(id, { url: pendingUrl });
  }
}
