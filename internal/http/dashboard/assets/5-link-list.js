// @ts-check
// The list of links.

/** Opens the menu of a row upward if the window has too little room below it, and more above. */
function placeRowMenus() {
  for (const menu of queryAll(".links .menu[open]")) {
    const button = menu.getBoundingClientRect();
    const height = queryAll("div", menu)[0].offsetHeight;
    const roomBelow = window.innerHeight - button.bottom;
    menu.classList.toggle("upward", roomBelow < height + button.height && button.top > roomBelow);
  }
}

document.addEventListener("toggle", placeRowMenus, { capture: true }); // This event does not bubble.
document.addEventListener(LIVE_UPDATE_EVENT, placeRowMenus); // An update resets the classes in a row.
