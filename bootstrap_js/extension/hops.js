// Page loads, hop by hop. The manifest limits them to loopback addresses.

/** @param {any[]} listed @returns {Record<string, string>} */
function headersOf(listed) {
  const wanted = listed.filter(({ name }) => /^(server-timing|content-disposition|content-type|location)$/i.test(name));
  return Object.fromEntries(new Headers(wanted.map(({ name, value }) => [name, String(value).replace(/[^ -~]/g, "?")])));
}

/** @param {(tab: number, hop: Wire.Hop) => void} report */
export function watchHops(report) {
  const loads = { urls: ["<all_urls>"], types: ["main_frame", "sub_frame"] };
  /** @param {Wire.Hop["stage"]} stage @param {(details: any) => Partial<Wire.Hop>} more */
  const tell = (stage, more) => (/** @type {any} */ details) => {
    const { tabId, requestId: id, method, url, type } = details;
    report(tabId, { kind: "hop", tab: String(tabId), id, stage, method, url, inFrame: type === "sub_frame", ...more(details) });
  };
  const sent = tell("sent", ({ requestBody }) => ({ form: requestBody?.formData }));
  const answered = tell("answered", ({ statusCode, responseHeaders = [] }) => ({ status: statusCode, headers: headersOf(responseHeaders) }));
  chrome.webRequest.onBeforeRequest.addListener(sent, loads, ["requestBody"]);
  chrome.webRequest.onBeforeRedirect.addListener(answered, loads, ["responseHeaders"]);
  chrome.webRequest.onResponseStarted.addListener(answered, loads, ["responseHeaders"]);
  chrome.webRequest.onErrorOccurred.addListener(tell("failed", ({ error }) => ({ error })), loads);
}
