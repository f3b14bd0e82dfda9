// @ts-check
// Changes part of the page to match a newer copy of it. Nodes that both have are kept, and with them what the user has
// done: an open <details>, the focus, and text that is typed or selected.

/**
 * Returns what identifies a node among its siblings. Siblings with the same key are matched in their order, so items
 * that can change places need an id or a data-key attribute.
 * @param {Node} node
 */
function keyOf(node) {
  if (!(node instanceof Element)) return node.nodeName;
  const identities = ["id", "data-key", "href", "formaction"].map((name) => node.getAttribute(name));
  return `${node.nodeName} ${identities.find(Boolean) ?? ""}`;
}

/** @param {Node} node */
function hasSelectedText(node) {
  const selection = getSelection();
  return selection !== null && !selection.isCollapsed && selection.containsNode(node, true);
}

/**
 * @param {Element} current
 * @param {Element} fresh
 */
function patchAttributes(current, fresh) {
  for (const name of new Set([...current.getAttributeNames(), ...fresh.getAttributeNames()])) {
    const value = fresh.getAttribute(name);
    if (name === "open" || value === current.getAttribute(name)) continue;
    if (value === null) current.removeAttribute(name);
    else current.setAttribute(name, value);
  }
}

/**
 * Makes a node equal to a fresh one with the same key.
 * @param {Node} current
 * @param {Node} fresh
 * @returns {boolean} False if a change was left out, because it would have disturbed selected text.
 */
function patchNode(current, fresh) {
  if (current instanceof Element && fresh instanceof Element) {
    patchAttributes(current, fresh);
    return patchChildren(current, fresh);
  }
  if (current.nodeValue === fresh.nodeValue) return true;
  if (hasSelectedText(current)) return false;
  current.nodeValue = fresh.nodeValue;
  return true;
}

/**
 * Makes the children of an element equal to those of a fresh one, from which it takes the nodes that are new.
 * @param {Element} current
 * @param {Element} fresh
 * @returns {boolean} False if a change was left out, because it would have disturbed selected text.
 */
function patchChildren(current, fresh) {
  /** @type {Map<string, ChildNode[]>} */
  const unmatchedByKey = new Map([...current.childNodes].map((child) => [keyOf(child), []]));
  for (const child of current.childNodes) unmatchedByKey.get(keyOf(child))?.push(child);

  let isComplete = true;
  const children = [...fresh.childNodes].map((freshChild) => {
    const child = unmatchedByKey.get(keyOf(freshChild))?.shift();
    if (child && !patchNode(child, freshChild)) isComplete = false;
    return child ?? freshChild;
  });

  const unmatched = [...unmatchedByKey.values()].flat();
  const isInOrder = children.every((child, i) => child === current.childNodes[i]);
  if (isInOrder && unmatched.length === 0) return isComplete;
  if (hasSelectedText(current)) return false;

  for (const child of unmatched) child.remove();
  children.forEach((child, i) => {
    if (child !== current.childNodes[i]) current.insertBefore(child, current.childNodes[i] ?? null);
  });
  return isComplete;
}

/**
 * Is patchChildren, but also restores the focus, which an element loses when it is moved or removed.
 * @param {HTMLElement} current
 * @param {Element} fresh
 */
function patchKeepingFocus(current, fresh) {
  const focused = document.activeElement;
  const hadFocus = focused instanceof HTMLElement && current.contains(focused);
  const isComplete = patchChildren(current, fresh);
  if (!hadFocus || document.activeElement === focused) return isComplete;

  // An element that has moved to another parent was made anew. If it is gone, Tab continues from the patched part.
  const copies = queryAll(focused.localName, current).filter((element) => element.isEqualNode(focused));
  const successor = focused.isConnected ? focused : copies[0];
  successor?.closest("details > :not(summary)")?.parentElement?.setAttribute("open", "");
  if (!successor) current.tabIndex = -1;
  (successor ?? current).focus({ preventScroll: true });
  return isComplete;
}
