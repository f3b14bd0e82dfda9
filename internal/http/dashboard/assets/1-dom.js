// @ts-check
// Progressive enhancements for the dashboard. Every page also works without them. The server joins the scripts here,
// in the order of their names, into one. This first one has the helpers that the others share.
"use strict";

/** The page of a share sets no cookie, and is not polled. */
const IS_SHARED_PAGE = "shared" in document.documentElement.dataset;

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
