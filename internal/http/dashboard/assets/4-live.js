// @ts-check
// Keeps the numbers on an open page up to date.

/** The shortest wait between two refreshes of the live parts of a page. */
const MIN_REFRESH_INTERVAL_MS = 3000;
/** The wait after a refresh is at least this many times as long as the refresh took. */
const REFRESH_BACKOFF_FACTOR = 20;

/** Polls the page's URL, and updates each element with a data-live attribute from the element with the same ID. */
function enableLiveUpdates() {
  // This is the HTML as the server sent it, before enhanceReport changed it.
  const serverHTMLByID = new Map(queryAll("[data-live]").map((part) => [part.id, part.innerHTML]));

  const refresh = async () => {
    // The header keeps the server from using up a flash message on this request.
    const response = await fetch(location.href, { headers: { "X-Refresh": "1" } });
    const latest = new DOMParser().parseFromString(await response.text(), "text/html");
    for (const part of queryAll("[data-live]")) {
      const latestPart = latest.getElementById(part.id);
      const inUse = part.matches(":focus-within") || part.querySelector("details[open], .chosen");
      if (!latestPart || latestPart.innerHTML === serverHTMLByID.get(part.id) || inUse) continue;
      serverHTMLByID.set(part.id, latestPart.innerHTML);
      part.replaceChildren(...latestPart.childNodes);
    }
    enhanceReport();
  };
  const poll = async () => {
    const start = performance.now();
    if (!document.hidden) await refresh().catch(() => {}); // The next poll tries again.
    // A slow page, such as a search through millions of links, is polled less often.
    const elapsed = performance.now() - start;
    setTimeout(poll, Math.max(MIN_REFRESH_INTERVAL_MS, REFRESH_BACKOFF_FACTOR * elapsed));
  };
  if (serverHTMLByID.size > 0) setTimeout(poll, MIN_REFRESH_INTERVAL_MS);
}

enableLiveUpdates(); // This must see the page before enhanceReport changes it.
