// Page loads, hop by hop. The manifest limits them to loopback addresses.

/** @param {any[]} headers @param {string} wanted */
const valueOf = (headers, wanted) => headers.filter(({ name }) => name.toLowerCase() === wanted).map(({ value }) => value).join(", ");

/** @param {(tab: number, hop: object) => void} report */
export function watchHops(report) {
  const loads = { urls: ["<all_urls>"], types: ["main_frame", "sub_frame"] };
  /** @param {(details: any) => object} more */
  const tell = (more) => (/** @type {any} */ details) => {
    const { tabId, requestId: id, method, url, type } = details;
    report(tabId, { kind: "hop", id, method, url, inFrame: type === "sub_frame", ...more(details) });
  };
  const sent = tell(({ requestBody }) => ({ form: requestBody?.formData }));
  const answered = tell(({ statusCode, responseHeaders = [] }) => ({
    status: statusCode,
    serverTiming: valueOf(responseHeaders, "server-timing"),
    disposition: valueOf(responseHeaders, "content-disposition"),
  }));
  chrome.webRequest.onBeforeRequest.addListener(sent, loads, ["requestBody"]);
  chrome.webRequest.onBeforeRedirect.addListener(answered, loads, ["responseHeaders"]);
  chrome.webRequest.onResponseStarted.addListener(answered, loads, ["responseHeaders"]);
  chrome.webRequest.onErrorOccurred.addListener(tell(({ error }) => ({ error })), loads);
}
