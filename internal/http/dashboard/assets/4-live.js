// @ts-check
// Keeps an open page up to date, and says so when it cannot. The page's URL is polled, and each element with a
// data-live attribute takes the contents of the element with the same ID in the response.

/** The shortest wait between two refreshes. */
const MIN_REFRESH_INTERVAL_MS = 3000;
/** On a slow page, the wait after a refresh is this many times as long as the refresh took. */
const REFRESH_BACKOFF_FACTOR = 20;
/** The longest wait after a refresh that failed, and the shortest while the figures are unavailable. */
const MAX_RETRY_INTERVAL_MS = 30_000;
/** How long a refresh may take before the page says that it is out of date. */
const REFRESH_OVERDUE_MS = 8000;
/** How long a refresh may take before it is abandoned. */
const REFRESH_TIMEOUT_MS = 45_000;
/** The event on the document that follows each change to the live parts. */
const LIVE_UPDATE_EVENT = "liveupdate";
const SIGN_IN_PATH = "/-/sign-in";

/** @typedef {"signed-out" | "gone" | "failing" | "unreachable"} StaleReason */

/**
 * Fetches the current page again, or else the URL that it names in a data-live-url attribute.
 * @returns {Promise<Document | StaleReason>}
 */
async function fetchFreshPage() {
  const url = queryAll("[data-live-url]")[0]?.dataset.liveUrl ?? location.href;
  let response, html;
  try {
    // The header keeps the server from using up a flash message on this request.
    const headers = { "X-Refresh": "1" };
    response = await fetch(url, { headers, signal: AbortSignal.timeout(REFRESH_TIMEOUT_MS) });
    html = await response.text();
  } catch {
    return "unreachable";
  }
  const page = new DOMParser().parseFromString(html, "text/html");
  const isFromProxy = !page.documentElement.hasAttribute("data-zone");
  if (isFromProxy) return "failing";
  if (new URL(response.url).pathname === SIGN_IN_PATH) return "signed-out";
  if (response.status === 404) return "gone";
  // A page that rejects an input, such as a date, or says why it has no figures, still has its other live parts.
  const rejectsInput = response.status === 422 && queryAll("[data-live]", page).length > 0;
  return response.ok || rejectsInput || saysUnavailable(page) ? page : "failing";
}

/**
 * Reports whether a page says that a query was too large for the server, or that what answers it is down.
 * @param {Document} page
 */
function saysUnavailable(page) {
  return queryAll("[data-unavailable]", page).length > 0;
}

/**
 * Returns the HTML of a live part, without the ID of each form, which is new in every response.
 * @param {Element} part
 */
function comparableHTML(part) {
  const copy = /** @type {Element} */ (part.cloneNode(true));
  for (const input of queryAll("input[type=hidden][name=form]", copy)) input.remove();
  return copy.innerHTML;
}

/** Returns a function that updates the live parts from a fresh page. */
function newPartUpdater() {
  // This is the HTML as the server sent it, before any script changed it.
  const serverHTMLByID = new Map(queryAll("[data-live]").map((part) => [part.id, comparableHTML(part)]));

  return (/** @type {Document} */ page) => {
    for (const part of queryAll("[data-live]")) {
      const freshPart = page.getElementById(part.id);
      if (!freshPart) continue;
      const html = comparableHTML(freshPart);
      if (html === serverHTMLByID.get(part.id)) continue;
      // The copy leaves the fresh page whole, for the live parts within this one.
      const isComplete = patchKeepingFocus(part, document.importNode(freshPart, true));
      serverHTMLByID.set(part.id, isComplete ? html : "");
    }
    renewCSRFTokens(page);
    document.dispatchEvent(new Event(LIVE_UPDATE_EVENT));
  };
}

/**
 * Keeps all forms working after the same user has signed in again in another tab, which changes their CSRF token.
 * @param {Document} page
 */
function renewCSRFTokens(page) {
  const selector = "input[type=hidden][name=token]";
  const token = page.querySelector(selector)?.getAttribute("value");
  const isSameUser = page.querySelector(".who")?.textContent === document.querySelector(".who")?.textContent;
  if (!token || !isSameUser) return;
  for (const input of queryAll(selector)) input.setAttribute("value", token);
}

/**
 * Returns the contents of the notice that the page is out of date. A page can word the notice for a 404 in a
 * data-gone-message attribute.
 * @param {StaleReason} reason
 * @param {Date} updatedAt
 * @returns {(string | Node)[]}
 */
function describeStaleness(reason, updatedAt) {
  const time = updatedAt.toLocaleString("en-GB", {
    day: "numeric", month: "short", hour: "2-digit", minute: "2-digit", timeZoneName: "short",
  });
  const since = `The numbers have not been updated since ${time}.`;
  switch (reason) {
    case "signed-out": {
      const link = document.createElement("a");
      link.href = `${SIGN_IN_PATH}?${new URLSearchParams({ back: location.pathname + location.search })}`;
      link.textContent = "Sign in again";
      return [`Your sign-in has ended. ${since} `, link];
    }
    case "gone":
      return [`${queryAll("[data-gone-message]")[0]?.dataset.goneMessage ?? "This page no longer exists."} ${since}`];
    case "failing":
      return [`The server answers with an error. ${since} This page keeps trying.`];
    case "unreachable":
      return [`The server does not answer. ${since} This page keeps trying.`];
  }
}

/** Returns a function that shows why the page is out of date or, given no reason, stops showing that. */
function newStaleNotice() {
  // Screen readers announce only changes to a status element that is already on the page.
  const notice = document.createElement("p");
  notice.id = "stale";
  notice.className = "unseen";
  notice.setAttribute("role", "status");
  queryAll("main")[0].prepend(notice);
  let updatedAt = new Date();

  return (/** @type {StaleReason | ""} */ reason) => {
    if (!reason) updatedAt = new Date();
    if (reason === (notice.dataset.reason ?? "")) return;
    notice.dataset.reason = reason;
    notice.className = reason ? "notice warning" : "unseen";
    notice.replaceChildren(...(reason ? describeStaleness(reason, updatedAt) : []));
  };
}

function enableLiveUpdates() {
  if (IS_SHARED_PAGE || queryAll("[data-live]").length === 0) return;
  const updateParts = newPartUpdater();
  const setStaleReason = newStaleNotice();
  let timer = 0;
  let isRefreshing = false;
  let previousDuration = 0;

  /** Refreshes the page, and reports whether the server sent it. */
  const refresh = async () => {
    const overdueTimer = setTimeout(() => setStaleReason("unreachable"), REFRESH_OVERDUE_MS);
    const result = await fetchFreshPage();
    clearTimeout(overdueTimer);
    const succeeded = result instanceof Document;

    // Any change could move a control from under the pointer that is pressing it. The next refresh catches up.
    if (queryAll(":is(a, button, summary, label):active").length > 0) return succeeded;
    if (succeeded) updateParts(result);
    setStaleReason(succeeded ? "" : result);
    return succeeded;
  };

  const shortestWait = () => (saysUnavailable(document) ? MAX_RETRY_INTERVAL_MS : MIN_REFRESH_INTERVAL_MS);

  const poll = async () => {
    if (document.hidden || isRefreshing) return;
    clearTimeout(timer);
    isRefreshing = true;
    const start = performance.now();
    const succeeded = await refresh();
    const duration = performance.now() - start;
    isRefreshing = false;

    // A slow page, such as a search through millions of links, is polled less often. One slow response is no proof.
    const backoff = REFRESH_BACKOFF_FACTOR * Math.min(duration, previousDuration);
    previousDuration = duration;
    const wait = succeeded ? backoff : Math.min(backoff, MAX_RETRY_INTERVAL_MS);
    timer = setTimeout(poll, Math.max(shortestWait(), wait));
  };

  timer = setTimeout(poll, shortestWait());
  document.addEventListener("visibilitychange", poll);
  addEventListener("online", poll);
}

enableLiveUpdates(); // This must see the page before the scripts that follow change it.
