// @ts-check
// Selecting links in the list: a box for the whole page, and the count of what is selected.

function enableLinkSelection() {
  const [pageBox, allBox] = ["[data-select-page]", "#selection [name=all]"]
    .map((selector) => /** @type {HTMLInputElement} */ (queryAll(selector)[0]));
  if (!pageBox || !allBox) return;
  const rowBoxes = () => /** @type {HTMLInputElement[]} */ (queryAll(".pick input"));

  const showState = () => {
    const count = rowBoxes().filter((box) => box.checked).length;
    pageBox.checked = count > 0 && count === rowBoxes().length;
    pageBox.indeterminate = count > 0 && !pageBox.checked;
    const text = allBox.checked ? "Selected on all pages" : count > 0 ? `${count} selected` : "";
    const status = queryAll("[data-selection-count]")[0];
    if (status.textContent !== text) status.textContent = text; // A screen reader announces each change.
  };

  delegate("change", "#selection [type=checkbox], .pick input", (element) => {
    const changed = /** @type {HTMLInputElement} */ (element);
    if (changed === pageBox || changed === allBox) {
      for (const box of rowBoxes()) box.checked = changed.checked;
    }
    if (!changed.checked) allBox.checked = false;
    showState();
  });
  document.addEventListener(LIVE_UPDATE_EVENT, showState); // A selected link may have been deleted.
  addEventListener("pageshow", showState); // The browser restores the boxes when the user comes back.
}

enableLinkSelection();
