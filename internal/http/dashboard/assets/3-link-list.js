// @ts-check
// The list of links.

/** Opens the menu of a row upward if it fits the window only that way. */
function enableMenuFlipping() {
  /** @param {Event} event */
  const place = ({ target: menu }) => {
    if (!(menu instanceof HTMLElement) || !menu.matches(".links .menu[open]")) return;
    const button = menu.getBoundingClientRect();
    const height = queryAll("div", menu)[0].offsetHeight;
    const roomBelow = window.innerHeight - button.bottom;
    menu.classList.toggle("upward", roomBelow < height + button.height && button.top > roomBelow);
  };
  document.addEventListener("toggle", place, { capture: true }); // This event does not bubble.
}

enableMenuFlipping();
