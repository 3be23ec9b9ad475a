// Builds and updates the page. A string only ever becomes a text node or an attribute's value.

/** @typedef {Node | string | false | null | undefined} Leaf */
/** @typedef {Leaf | Leaf[]} Child */
/** @typedef {Record<string, string | number | boolean | undefined | (() => unknown)>} Attributes */

/** @param {Child[]} children */
function nodes(children) {
  return children.flat().flatMap((child) => (child ? [typeof child === "string" ? new Text(child) : child] : []));
}

/**
 * Makes an element. A function among the attributes is its click handler.
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Attributes} [attributes]
 * @param {Child[]} children
 */
export function h(tag, attributes = {}, ...children) {
  const element = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") element.onclick = () => void value();
    else if (value !== undefined && value !== false) element.setAttribute(name, value === true ? "" : String(value));
  }
  element.append(...nodes(children));
  return element;
}

/** @param {string} id An element of the page's own HTML. */
export function byId(id) {
  return /** @type {HTMLElement} */ (document.getElementById(id));
}

/**
 * Notes where the focus is. If the page has lost it by the time the result is called,
 * it goes back there, or else to the nearest thing around that place which is still shown.
 */
export function keepFocus() {
  /** @type {HTMLElement[]} */
  const places = [];
  for (let place = document.activeElement; place instanceof HTMLElement && place !== document.body; place = place.parentElement) places.push(place);
  return () => {
    if (document.activeElement !== document.body) return;
    const place = places.find((one) => one.isConnected && one.getClientRects().length > 0);
    if (place && place.tabIndex < 0) place.tabIndex = -1;
    place?.focus({ preventScroll: true });
  };
}

/** @param {Node} node */
function keyOf(node) {
  return node instanceof HTMLElement ? `${node.nodeName} ${node.dataset.key ?? ""}` : node.nodeName;
}

/**
 * Makes parent's content equal children, keeping the nodes that are already there, so that
 * focus, selection and a screen reader's place survive a refresh. A node is reused only for one
 * with the same data-key: a focused button never comes to mean something else.
 * Form fields do not belong in here.
 * @param {Element} parent
 * @param {Child[]} children
 */
export function patch(parent, ...children) {
  const refocus = parent.contains(document.activeElement) ? keepFocus() : undefined;
  const spare = [...parent.childNodes];
  const wanted = nodes(children).map((fresh) => {
    const at = spare.findIndex((old) => keyOf(old) === keyOf(fresh));
    const [old] = at < 0 ? [] : spare.splice(at, 1);
    if (old instanceof HTMLElement && fresh instanceof HTMLElement) {
      if (old === document.activeElement && old.hasAttribute("tabindex")) fresh.tabIndex = old.tabIndex;
      for (const name of old.getAttributeNames()) if (!fresh.hasAttribute(name)) old.removeAttribute(name);
      for (const { name, value } of fresh.attributes) if (old.getAttribute(name) !== value) old.setAttribute(name, value);
      old.onclick = fresh.onclick;
      patch(old, [...fresh.childNodes]);
    } else if (old && old.nodeValue !== fresh.nodeValue) {
      old.nodeValue = fresh.nodeValue;
    }
    return old ?? fresh;
  });
  for (const old of spare) old.remove();
  wanted.forEach((node, at) => {
    if (parent.childNodes[at] !== node) parent.insertBefore(node, parent.childNodes[at] ?? null);
  });
  refocus?.();
}
