// @ts-check
// Progressive enhancements for the dashboard. Every page also works without this script.
"use strict";

/** How long a copy button says "Copied". */
const COPY_FEEDBACK_MS = 2000;
/** The shortest wait between two refreshes of the live parts of a page. */
const MIN_REFRESH_INTERVAL_MS = 3000;
/** The wait after a refresh is at least this many times as long as the refresh took. */
const REFRESH_BACKOFF_FACTOR = 20;
/** The distance between a column of the chart and its tooltip. */
const TOOLTIP_GAP_PX = 6;
/** The space that the tooltip needs on the right of a column, beyond its own width. */
const TOOLTIP_MARGIN_PX = 8;
const ZONE_COOKIE_MAX_AGE_SECONDS = 365 * 24 * 60 * 60;

/**
 * Handles an event on all present and future elements that match a selector.
 * @param {string} type
 * @param {string} selector
 * @param {(element: HTMLElement, event: Event) => void} handle
 */
function delegate(type, selector, handle) {
  document.addEventListener(type, (event) => {
    const element = event.target instanceof Element && event.target.closest(selector);
    if (element) handle(/** @type {HTMLElement} */ (element), event);
  });
}

/**
 * Returns the elements that match a selector, as an array.
 * @param {string} selector
 * @param {ParentNode} within
 * @returns {HTMLElement[]}
 */
function queryAll(selector, within = document) {
  return /** @type {HTMLElement[]} */ ([...within.querySelectorAll(selector)]);
}

/** Tells the server the browser's time zone in a cookie, and reloads a page that was rendered for another zone. */
function syncTimeZone() {
  const zone = Intl.DateTimeFormat().resolvedOptions().timeZone;
  const cookie = `atajo_zone=${encodeURIComponent(zone)}`;
  if (document.cookie.split("; ").includes(cookie)) return;
  document.cookie = `${cookie}; Path=/-/; Max-Age=${ZONE_COOKIE_MAX_AGE_SECONDS}; SameSite=Lax`;

  // Only signed-in users see times. Reloading the response to a POST would submit its form again, and reloading
  // while cookies are blocked would never end.
  const isSignedIn = queryAll(".top nav").length > 0;
  const answersPost = queryAll("[data-address], [role=alert], [name=confirmed]").length > 0;
  const cookieWasStored = document.cookie.includes(cookie);
  const hasOtherZone = document.documentElement.dataset.zone !== zone;
  if (isSignedIn && !answersPost && cookieWasStored && hasOtherZone) location.reload();
}

/**
 * Copies text, and reports whether that worked. Browsers offer the clipboard API only on HTTPS and localhost, so
 * elsewhere this falls back on execCommand.
 * @param {string} text
 * @returns {Promise<boolean>}
 */
async function copyToClipboard(text) {
  try {
    await navigator.clipboard.writeText(text);
    return true;
  } catch {
    document.addEventListener("copy", (event) => {
      event.clipboardData?.setData("text/plain", text);
      event.preventDefault();
    }, { once: true });
    return document.execCommand("copy");
  }
}

/** Makes each button with a data-copy attribute copy that attribute's value. */
function enableCopyButtons() {
  /**
   * Changes a button's icon and label. Screen readers announce the label, through the live region #spoken.
   * @param {HTMLElement} button
   * @param {string} icon
   * @param {string} label
   */
  const showState = (button, icon, label) => {
    button.querySelector("use")?.setAttribute("href", `#i-${icon}`);
    for (const element of [...queryAll("span", button), ...queryAll("#spoken")]) element.textContent = label;
  };
  delegate("click", "[data-copy]", async (button) => {
    const copied = await copyToClipboard(button.dataset.copy ?? "");
    showState(button, copied ? "done" : "copy", copied ? "Copied" : "Not copied");
    setTimeout(() => {
      showState(button, "copy", "Copy");
      queryAll("#spoken")[0].textContent = "";
    }, COPY_FEEDBACK_MS);
  });
}

/** Closes an open menu on a click outside it, and on Escape. */
function enableMenuClosing() {
  delegate("click", "html", (_, event) => {
    for (const menu of queryAll(".menu[open]")) {
      if (!event.composedPath().includes(menu)) menu.removeAttribute("open");
    }
  });
  delegate("keydown", ".menu[open]", (menu, event) => {
    if (/** @type {KeyboardEvent} */ (event).key !== "Escape") return;
    menu.removeAttribute("open");
    queryAll("summary", menu)[0].focus();
  });
}

/**
 * Submits a form with a data-send-on-change attribute when a pointer changes one of its <select> elements. Each press
 * of an arrow key is a change too, so keyboard users submit with Enter or the button.
 */
function enableSubmitOnChange() {
  let usingPointer = false;
  delegate("pointerdown", "html", () => { usingPointer = true; });
  delegate("keydown", "html", () => { usingPointer = false; });
  delegate("change", "[data-send-on-change] select", (select) => {
    if (usingPointer) select.closest("form")?.requestSubmit();
  });
}

/** Makes "Add a rule" and "Add a destination" append a blank copy of the last row, without a request. */
function enableAddRowButtons() {
  delegate("click", "[data-add-row]", (button, event) => {
    event.preventDefault();
    const rows = queryAll(".row", button.parentElement ?? document);
    const row = /** @type {HTMLElement} */ (rows[rows.length - 1].cloneNode(true));
    for (const error of queryAll(".error", row)) error.remove();
    for (const input of row.querySelectorAll("input")) {
      input.name = input.name.replace(/\d+/, String(rows.length));
      input.id = input.name;
      input.value = "";
      input.previousElementSibling?.setAttribute("for", input.id);
      for (const name of ["aria-invalid", "aria-describedby", "autofocus"]) input.removeAttribute(name);
    }
    button.before(row);
    queryAll("input", row)[0].focus();
  });
}

/** Rejects files that are too large before they are sent. The server could only cut the upload off. */
function enableFileSizeCheck() {
  delegate("change", "[data-max-bytes]", (element) => {
    const input = /** @type {HTMLInputElement} */ (element);
    const size = [...(input.files ?? [])].reduce((sum, file) => sum + file.size, 0);
    const tooLarge = size > Number(input.dataset.maxBytes);
    input.setCustomValidity(tooLarge ? "This file is too large to upload. Use the command “atajo import”." : "");
  });
}

/**
 * A page that shows a new API key or password link is the response to a POST, so reloading it would create another.
 * This replaces its history entry with the URL in its data-address attribute.
 */
function preventResubmitOnReload() {
  for (const element of queryAll("[data-address]")) history.replaceState(null, "", element.dataset.address);
}

/** Shows the values of a column of the chart in a tooltip, for the pointer and for the arrow keys. */
function enableChartTooltip() {
  const [chart] = queryAll(".chart");
  if (!chart) return;
  const [tooltip] = queryAll(".tip", chart);

  /** @param {HTMLElement | undefined} column The column to select, or undefined for none. */
  const select = (column) => {
    queryAll(".chosen", chart)[0]?.classList.remove("chosen");
    // The label reads "WHEN: N by people, N by bots". Each of its three parts gets a line.
    tooltip.textContent = column?.ariaLabel?.replace(/: |, (?=\S+ by bots)/g, "\n") ?? "";
    if (!column) return;
    column.classList.add("chosen");

    const box = column.getBoundingClientRect();
    const columnLeft = box.left - chart.getBoundingClientRect().left;
    const columnRight = columnLeft + box.width;
    const fitsOnRight = columnRight + tooltip.offsetWidth + TOOLTIP_MARGIN_PX < chart.offsetWidth;
    const left = fitsOnRight ? columnRight + TOOLTIP_GAP_PX : columnLeft - tooltip.offsetWidth - TOOLTIP_GAP_PX;
    tooltip.style.left = `${Math.max(0, left)}px`;
  };
  delegate("pointerover", ".column", select);
  chart.addEventListener("mouseleave", () => select(undefined));
  chart.addEventListener("blur", () => select(undefined));
  chart.addEventListener("keydown", (event) => {
    const columns = queryAll(".column", chart);
    const current = columns.findIndex((column) => column.classList.contains("chosen"));
    const last = columns.length - 1;
    const previous = current < 0 ? last : current - 1;
    const next = { ArrowLeft: previous, ArrowRight: current + 1, Home: 0, End: last }[event.key];
    if (next === undefined) return;
    event.preventDefault();
    select(columns[Math.max(0, Math.min(next, last))]);
  });
}

/** Replaces country codes with names, and turns the chart's native tooltips into labels for enableChartTooltip. */
function enhanceReport() {
  const countryNames = new Intl.DisplayNames("en", { type: "region" });
  for (const label of queryAll("[data-countries] .what")) {
    if (/^[A-Z]{2}$/.test(label.title)) label.textContent = countryNames.of(label.title) ?? label.title;
  }
  for (const title of queryAll(".column title")) {
    title.parentElement?.setAttribute("aria-label", title.textContent ?? "");
    title.remove();
  }
}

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

syncTimeZone();
enableCopyButtons();
enableMenuClosing();
enableSubmitOnChange();
enableAddRowButtons();
enableFileSizeCheck();
preventResubmitOnReload();
enableChartTooltip();
enableLiveUpdates(); // This must see the page before enhanceReport changes it.
enhanceReport();
