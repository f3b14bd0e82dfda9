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

enableSubmitOnChange();
enableAddRowButtons();
enableFileSizeCheck();
preventResubmitOnReload();
