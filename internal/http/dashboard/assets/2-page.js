// @ts-check
// What every page has: the time zone, copy buttons and menus.

/** How long a copy button says "Copied". */
const COPY_FEEDBACK_MS = 2000;
const ZONE_COOKIE_MAX_AGE_SECONDS = 365 * 24 * 60 * 60;

/** Tells the server the browser's time zone in a cookie, and reloads a page that was rendered for another zone. */
function syncTimeZone() {
  const zone = Intl.DateTimeFormat().resolvedOptions().timeZone;
  const cookie = `atajo_zone=${encodeURIComponent(zone)}`;
  if (document.cookie.split("; ").includes(cookie)) return;
  document.cookie = `${cookie}; Path=/-/; Max-Age=${ZONE_COOKIE_MAX_AGE_SECONDS}; SameSite=Lax`;

  // Only signed-in users see times. Reloading would lose a submitted form or a secret that is shown only once, and
  // would never end while cookies are blocked.
  const isSignedIn = queryAll(".top nav").length > 0;
  const answersPost = "answersPost" in document.documentElement.dataset;
  const showsSecret = queryAll(".fresh").length > 0;
  const cookieWasStored = document.cookie.includes(cookie);
  const hasOtherZone = document.documentElement.dataset.zone !== zone;
  if (isSignedIn && !answersPost && !showsSecret && cookieWasStored && hasOtherZone) location.reload();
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

/** Closes an open menu when a click or the focus goes outside it, and on Escape. */
function enableMenuClosing() {
  for (const type of ["click", "focusin"]) {
    delegate(type, "html", (_, event) => {
      for (const menu of queryAll(".menu[open]")) {
        if (!event.composedPath().includes(menu)) menu.removeAttribute("open");
      }
    });
  }
  delegate("keydown", ".menu[open]", (menu, event) => {
    if (/** @type {KeyboardEvent} */ (event).key !== "Escape") return;
    menu.removeAttribute("open");
    queryAll("summary", menu)[0].focus();
  });
}

if (!IS_SHARED_PAGE) syncTimeZone();
enableCopyButtons();
enableMenuClosing();
