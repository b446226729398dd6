// The viewer: a run from the file itself, or runs and verdicts from the host that served it.

import { make } from "../dom/make.js";
import { changesPage } from "./changes.js";
import { crawlPage } from "./crawl-page.js";
import { differencePage, diffPage } from "./diff-page.js";
import { flowPage } from "./flow-page.js";
import { gatePage } from "./gate-page.js";
import { badge, list } from "./parts.js";
import { drawSidebar, focusSearch, keepingFocus, sidebar } from "./sidebar.js";
import { editorChoice } from "./source.js";
import { CHANGES, chosen, CRAWL, DIFF, GATE, state, statusOfTab } from "./state.js";

const MAX_LIVE_STEPS = 100;
const NOTHING_YET = "Verdicts appear here as an agent gets them, and so does each run of reticle verify.";
const header = make("header");
const main = make("main", { tabindex: -1 });
const connection = make("span soft", { role: "status" });
const toNewest = make("a", { href: "#", hidden: true }, "Follow the newest");
/** @type {unknown} */
let shown;

function drawHeader() {
  const { status, summary, about = [] } = state.run;
  document.title = `Reticle: ${summary}`;
  header.replaceChildren(badge(status), make("h1", {}, summary), make("span soft about", {}, about.join(" · ")), connection, toNewest, editorChoice(drawMain));
}

const lostPage = () => [
  make("h2", { tabindex: -1 }, "Not in this run"),
  make("p", {}, "This run has no ", make("code", {}, location.hash), ". The link may be from another run. ", make("a", { href: "#" }, "Go to the newest result"), "."),
];

/** @param {string} page */
function pageNamed(page) {
  const { gate, crawl, diff } = state.run;
  const { difference } = chosen();
  if (page === DIFF && diff) return difference ? differencePage(diff, difference) : diffPage(diff);
  return page === GATE && gate ? gatePage(gate) : page === CRAWL && crawl ? crawlPage(crawl) : page === CHANGES && changesPage();
}

function drawMain() {
  const { page, flow, step, isLost } = chosen();
  const { notes, status } = state.run;
  state.excerpts = ((step && state.news.get(step)) ?? state.run).excerpts ?? {};
  toNewest.hidden = !location.hash || !connection.textContent;
  const content = isLost ? lostPage() : page ? pageNamed(page) : flow && flowPage(flow, step);
  shown = step ?? flow;
  main.replaceChildren(make("div", {}, notes && make(status === "fail" && !state.run.flows ? "div cause bad" : "div cause doubt", {}, list(notes)), content || (status === "waiting" && make("p lead", {}, NOTHING_YET))));
}

function onNavigation() {
  const keptFocus = keepingFocus(() => {
    drawSidebar();
    drawMain();
  });
  if (!keptFocus) main.querySelector("h2")?.focus({ preventScroll: true });
  main.scrollTop = 0;
}

/** @param {Wire.News} news */
function addVerdict(news) {
  const { tab, step } = news;
  if (!step) return;
  state.news.set(step, news);
  const name = `Live in tab ${tab}`;
  const steps = [...(state.live.find((each) => each.name === name)?.steps ?? []), step].slice(-MAX_LIVE_STEPS);
  state.live = [{ name, status: statusOfTab(steps), steps }, ...state.live.filter((each) => each.name !== name)];
}

/** @param {Wire.News} news */
function take(news) {
  Object.assign(state.blobs, (news.run ?? news).blobs);
  if (news.run) {
    state.run = news.run;
    drawHeader();
  }
  addVerdict(news);
  keepingFocus(() => {
    drawSidebar();
    // A step that the person is reading stays as it is.
    if (news.run || (chosen().step ?? chosen().flow) !== shown) drawMain();
  });
}

function follow() {
  const socket = new WebSocket(`ws://${location.host}/view/news${location.search}`);
  socket.onopen = () => (connection.textContent = "● Live");
  socket.onmessage = ({ data }) => take(JSON.parse(data));
  socket.onclose = () => (connection.textContent = "The host has ended. Run reticle show again.");
}

/** @param {KeyboardEvent} event */
function onKey(event) {
  if (event.ctrlKey || event.metaKey || event.altKey || /** @type {Element} */ (event.target).matches("input, select")) return;
  if (event.key === "/") {
    event.preventDefault();
    focusSearch();
  }
  if (event.key === "j" || event.key === "k") document.getElementById(event.key === "j" ? "next" : "previous")?.click();
}

document.body.append(make("button skip", { type: "button", click: () => main.focus() }, "Skip to the step"), header, sidebar, main);
addEventListener("hashchange", onNavigation);
addEventListener("keydown", onKey);
const run = JSON.parse(document.getElementById("run")?.textContent ?? "null");
take({ run: run ?? state.run });
if (!run) follow();
