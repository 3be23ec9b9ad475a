// Keeps what a user is pointing at, or working in, where it is on the screen.

/** A finger is not over the page while its owner reads. */
const TOUCH_MS = 30_000;

export class Steady {
  #touched = -Infinity;

  /** @param {HTMLElement} page @param {HTMLElement} list Within page. Neither may be patched itself, since they are given styles. */
  constructor(page, list) {
    this.page = page;
    this.list = list;
    list.addEventListener("touchstart", () => (this.#touched = performance.now()), { passive: true });
    // Safari does not focus a link that is tapped, and a telephone call outlasts the touch.
    list.addEventListener("click", ({ target }) => {
      if (target instanceof Element && !list.contains(document.activeElement)) target.closest("li")?.focus({ preventScroll: true });
    }, { capture: true });
  }

  /** Whether someone's hand is on the list. */
  get held() {
    return this.list.matches(":hover") || this.list.contains(document.activeElement) || performance.now() - this.#touched < TOUCH_MS;
  }

  /** Makes a change, then scrolls by as much as it moved what is under the hand. @param {() => void} change */
  around(change) {
    const { page, list } = this;
    const anchor = [...list.querySelectorAll(":hover")].at(-1) ?? list.querySelector(":focus")
      ?? [...list.children].find((row) => this.held && row.getBoundingClientRect().bottom > 0);
    const before = anchor?.getBoundingClientRect().top ?? 0;
    change();
    if (!anchor?.isConnected) return;
    const drift = () => anchor.getBoundingClientRect().top - before;
    // A short page has no room to scroll down, and at its top there is none to scroll up.
    if (drift() >= 1) page.style.minHeight = `${innerHeight + scrollY + drift()}px`;
    if (Math.abs(drift()) >= 1) scrollBy(0, drift());
    if (drift() <= -1) list.style.paddingTop = `${parseFloat(list.style.paddingTop || "0") - drift()}px`;
  }

  /** Gives back the room that around took. */
  relax() {
    this.page.style.minHeight = this.list.style.paddingTop = "";
  }
}
