// @ts-check
// Comforts for the dashboard. Every page works without them.
"use strict";

/**
 * Handles an event on all present and future elements that match a selector.
 * @param {string} type
 * @param {string} selector
 * @param {(element: HTMLElement, event: Event) => void} handle
 */
function on(type, selector, handle) {
  document.addEventListener(type, (event) => {
    const element = event.target instanceof Element && event.target.closest(selector);
    if (element) handle(/** @type {HTMLElement} */ (element), event);
  });
}

/**
 * @param {string} selector
 * @param {ParentNode} within
 * @returns {HTMLElement[]}
 */
function all(selector, within = document) {
  return /** @type {HTMLElement[]} */ ([...within.querySelectorAll(selector)]);
}

/** Tells the server the viewer's zone, and shows the page again if it had another. */
function shareZone() {
  const zone = Intl.DateTimeFormat().resolvedOptions().timeZone;
  const cookie = `atajo_zone=${encodeURIComponent(zone)}`;
  if (document.cookie.split("; ").includes(cookie)) return;
  document.cookie = `${cookie}; Path=/-/; Max-Age=31536000; SameSite=Lax`;
  const showsTimes = all(".top nav").length > 0 && all("[data-address], [role=alert], [name=confirmed]").length === 0;
  if (showsTimes && document.cookie.includes(cookie) && document.documentElement.dataset.zone !== zone) location.reload();
}

/**
 * Browsers have the clipboard API only on HTTPS and localhost.
 * @param {string} text
 * @returns {Promise<boolean>}
 */
async function copy(text) {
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

function enableCopying() {
  /**
   * @param {HTMLElement} button
   * @param {string} icon
   * @param {string} label
   */
  const show = (button, icon, label) => {
    button.querySelector("use")?.setAttribute("href", `#i-${icon}`);
    for (const element of [...all("span", button), ...all("#spoken")]) element.textContent = label;
  };
  on("click", "[data-copy]", async (button) => {
    const copied = await copy(button.dataset.copy ?? "");
    show(button, copied ? "done" : "copy", copied ? "Copied" : "Not copied");
    setTimeout(() => {
      show(button, "copy", "Copy");
      all("#spoken")[0].textContent = "";
    }, 2000);
  });
}

function enableMenus() {
  on("click", "html", (_, event) => {
    for (const menu of all(".menu[open]")) {
      if (!event.composedPath().includes(menu)) menu.removeAttribute("open");
    }
  });
  on("keydown", ".menu[open]", (menu, event) => {
    if (/** @type {KeyboardEvent} */ (event).key !== "Escape") return;
    menu.removeAttribute("open");
    all("summary", menu)[0].focus();
  });
}

function enableForms() {
  // The arrow keys change a list at each step, so the keyboard waits for Enter or the button.
  let pointed = false;
  on("pointerdown", "html", () => { pointed = true; });
  on("keydown", "html", () => { pointed = false; });
  on("change", "[data-send-on-change] select", (select) => {
    if (pointed) select.closest("form")?.requestSubmit();
  });

  on("click", "[data-add-row]", (button, event) => {
    event.preventDefault();
    const rows = all(".row", button.parentElement ?? document);
    const row = /** @type {HTMLElement} */ (rows[rows.length - 1].cloneNode(true));
    for (const note of all(".error", row)) note.remove();
    for (const input of row.querySelectorAll("input")) {
      input.id = input.name = input.name.replace(/\d+/, String(rows.length));
      input.value = "";
      input.previousElementSibling?.setAttribute("for", input.id);
      for (const name of ["aria-invalid", "aria-describedby", "autofocus"]) input.removeAttribute(name);
    }
    button.before(row);
    all("input", row)[0].focus();
  });

  // The server could only cut off a file that is too large.
  on("change", "[data-max-bytes]", (element) => {
    const input = /** @type {HTMLInputElement} */ (element);
    const size = [...(input.files ?? [])].reduce((sum, file) => sum + file.size, 0);
    const tooLarge = size > Number(input.dataset.maxBytes);
    input.setCustomValidity(tooLarge ? "This file is too large to upload. Use the command “atajo import”." : "");
  });

  // Reloading such a page would make another key or password link.
  for (const answer of all("[data-address]")) history.replaceState(null, "", answer.dataset.address);
}

function enableChart() {
  const [chart] = all(".chart");
  if (!chart) return;
  const [tip] = all(".tip", chart);
  /** @param {HTMLElement | undefined} column */
  const choose = (column) => {
    all(".chosen", chart)[0]?.classList.remove("chosen");
    tip.textContent = column?.ariaLabel?.replace(/: |, (?=\S+ by bots)/g, "\n") ?? "";
    if (!column) return;
    column.classList.add("chosen");
    const box = column.getBoundingClientRect();
    const left = box.left - chart.getBoundingClientRect().left;
    const roomOnRight = left + box.width + tip.offsetWidth + 8 < chart.offsetWidth;
    tip.style.left = `${Math.max(0, roomOnRight ? left + box.width + 6 : left - tip.offsetWidth - 6)}px`;
  };
  on("pointerover", ".column", choose);
  chart.addEventListener("mouseleave", () => choose(undefined));
  chart.addEventListener("blur", () => choose(undefined));
  chart.addEventListener("keydown", (event) => {
    const columns = all(".column", chart);
    const at = columns.findIndex((column) => column.classList.contains("chosen"));
    const last = columns.length - 1;
    const next = { ArrowLeft: at < 0 ? last : at - 1, ArrowRight: at + 1, Home: 0, End: last }[event.key];
    if (next === undefined) return;
    event.preventDefault();
    choose(columns[Math.max(0, Math.min(next, last))]);
  });
}

/** Gives countries their names, and takes the browser's own tooltips off the chart. */
function dress() {
  const countries = new Intl.DisplayNames("en", { type: "region" });
  for (const name of all("[data-countries] .what")) {
    if (/^[A-Z]{2}$/.test(name.title)) name.textContent = countries.of(name.title) ?? name.title;
  }
  for (const title of all(".column title")) {
    title.parentElement?.setAttribute("aria-label", title.textContent ?? "");
    title.remove();
  }
}

/** Keeps the parts of the page that are marked data-live up to date. */
function keepFresh() {
  const interval = 3000;
  const shown = new Map(all("[data-live]").map((part) => [part.id, part.innerHTML]));
  const refresh = async () => {
    const response = await fetch(location.href, { headers: { "X-Refresh": "1" } });
    const fresh = new DOMParser().parseFromString(await response.text(), "text/html");
    for (const part of all("[data-live]")) {
      const html = fresh.getElementById(part.id)?.innerHTML;
      const inUse = part.matches(":focus-within") || part.querySelector("details[open], .chosen");
      if (html === undefined || html === shown.get(part.id) || inUse) continue;
      shown.set(part.id, html);
      part.replaceChildren(...fresh.getElementById(part.id)?.childNodes ?? []);
    }
    dress();
  };
  const round = async () => {
    const begun = performance.now();
    if (!document.hidden) await refresh().catch(() => {}); // the next round tries again
    // A slow page, such as a search through millions of links, is asked for less often.
    setTimeout(round, Math.max(interval, 20 * (performance.now() - begun)));
  };
  if (shown.size > 0) setTimeout(round, interval);
}

shareZone();
enableCopying();
enableMenus();
enableForms();
enableChart();
keepFresh();
dress();
