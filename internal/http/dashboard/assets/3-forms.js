// @ts-check
// Forms.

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

/**
 * Ticks "Confirm with a button" while the click limit is one, until the user makes a choice of their own. The hidden
 * input tells the server of that choice: see link_confirm.go.
 */
function enableConfirmForOneTimeLinks() {
  const [limit, confirm, chosen] = ["maxClicks", "confirm", "choseConfirm"]
    .map((name) => /** @type {HTMLInputElement} */ (queryAll(`input[name=${name}]`)[0]));
  if (!limit || !confirm || !chosen) return;
  confirm.addEventListener("change", () => { chosen.value = "on"; });
  limit.addEventListener("input", () => {
    // A limit of 10 is one while it is being typed, so the box must also go back.
    if (!chosen.value) confirm.checked = confirm.defaultChecked || Number(limit.value) === 1;
  });
}

/** Rejects files that are too large before they are sent. The server could only cut the upload off. */
function enableFileSizeCheck() {
  delegate("change", "[data-max-bytes]", (element) => {
    const input = /** @type {HTMLInputElement} */ (element);
    const size = [...(input.files ?? [])].reduce((sum, file) => sum + file.size, 0);
    const tooLarge = size > Number(input.dataset.maxBytes);
    input.setCustomValidity(tooLarge ? `This file is too large to upload. ${input.dataset.tooLarge}` : "");
  });
}

/**
 * Submits an upload without its files if the session has ended, which leads to the sign-in page. The server would not
 * accept large files then, and a browser that is still sending them shows an error page of its own.
 */
function enableSessionCheckBeforeUpload() {
  let isChecked = false;
  delegate("submit", "form[enctype='multipart/form-data']", async (element, event) => {
    if (isChecked) return;
    event.preventDefault();
    const form = /** @type {HTMLFormElement} */ (element);
    const response = await fetch(form.action, { redirect: "manual", headers: { "X-Refresh": "1" } }).catch(() => null);
    if (response?.type === "opaqueredirect") {
      for (const input of queryAll("[type=file]", form)) input.setAttribute("disabled", "");
    }
    isChecked = true;
    form.requestSubmit(/** @type {SubmitEvent} */ (event).submitter);
    isChecked = false;
  });
}

/**
 * Ignores the second click of a double-click on a submit button. The server recognises a form that is sent twice, but
 * on a fast connection that click lands on the next page, where "Disable" has become "Enable".
 */
function ignoreDoubleClicks() {
  delegate("click", "form button:not([type=button])", (_, event) => {
    if (/** @type {MouseEvent} */ (event).detail > 1) event.preventDefault();
  });
}

/** Shows that a form is on its way, and gives it a new ID if the user returns to it with the Back button. */
function enableSubmitFeedback() {
  delegate("submit", "form[method=post]", (_, event) => {
    /** @type {SubmitEvent} */ (event).submitter?.setAttribute("aria-busy", "true");
  });
  addEventListener("pageshow", (event) => {
    if (!event.persisted) return;
    for (const button of queryAll("[aria-busy]")) button.removeAttribute("aria-busy");
    const id = crypto.getRandomValues(new Uint32Array(4)).join("-");
    for (const input of queryAll("input[name=form]")) input.setAttribute("value", id);
  });
}

/** Opens the sections around an input that the browser rejects, which could otherwise not show why. */
function revealInvalidInputs() {
  // The event does not bubble, so it is caught on its way down.
  document.addEventListener("invalid", (event) => {
    for (const section of queryAll("details")) {
      if (section.contains(/** @type {Node} */ (event.target))) section.setAttribute("open", "");
    }
  }, { capture: true });
}

/**
 * Makes the response to a form an ordinary history entry as the user leaves it, so that Back shows no error of the
 * browser's. Until then, a reload submits the form again, and so keeps its input.
 */
function forgetSubmittedForm() {
  if (!("answersPost" in document.documentElement.dataset)) return;
  const forget = () => history.replaceState(null, "", location.href);
  delegate("submit", "form", forget);
  delegate("click", "a", forget);
}

enableSubmitOnChange();
enableAddRowButtons();
enableConfirmForOneTimeLinks();
enableFileSizeCheck();
enableSessionCheckBeforeUpload();
ignoreDoubleClicks();
enableSubmitFeedback();
revealInvalidInputs();
forgetSubmittedForm();
