// @ts-check
// Shows a plotted point's values on hover and focus, and moves among the points with the arrow keys.

/** @type {Record<string, [number, number] | undefined>} */
const DIRECTIONS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };

const readout = Object.assign(document.createElement("div"), { id: "readout", ariaHidden: "true" });

/**
 * @param {Event} event
 * @returns {SVGElement | null}
 */
function spotOf(event) {
  return event.target instanceof Element ? event.target.closest("svg.plot > a") : null;
}

/**
 * @param {Event} event
 * @returns {void}
 */
function showValues(event) {
  const spot = spotOf(event);
  if (!spot) {
    readout.remove();
    return;
  }
  // The browser would show a title a second time, late.
  const title = spot.querySelector("title");
  if (title) spot.ariaLabel = title.textContent;
  title?.remove();
  readout.textContent = spot.ariaLabel;
  document.body.append(readout);
  const box = spot.getBoundingClientRect();
  const centred = box.left + (box.width - readout.offsetWidth) / 2;
  const left = Math.max(4, Math.min(centred, document.documentElement.clientWidth - readout.offsetWidth - 4));
  const top = box.top > readout.offsetHeight + 8 ? box.top - readout.offsetHeight - 6 : box.bottom + 6;
  readout.style.left = `${left + scrollX}px`;
  readout.style.top = `${top + scrollY}px`;
}

/**
 * @param {KeyboardEvent} event
 * @returns {void}
 */
function moveFocus(event) {
  const [spot, direction] = [spotOf(event), DIRECTIONS[event.key]];
  if (event.key === "Escape") readout.remove();
  if (!spot || !direction || event.altKey) return;
  event.preventDefault();
  const from = spot.getBoundingClientRect();
  /** @type {(other: Element) => number} */
  const distance = (other) => {
    const to = other.getBoundingClientRect();
    const [across, down] = [to.x - from.x, to.y - from.y];
    const ahead = across * direction[0] + down * direction[1];
    const aside = Math.abs(across * direction[1] + down * direction[0]);
    // The next column or row comes first, and in it the nearest point.
    return ahead > 0.5 ? ahead + aside / 1000 : Infinity;
  };
  const others = [...(spot.parentElement?.querySelectorAll(":scope > a") ?? [])];
  const distances = others.map(distance);
  const least = Math.min(...distances);
  const nearest = others[distances.indexOf(least)];
  if (least < Infinity && nearest instanceof SVGElement) nearest.focus();
}

// Not `pointerover`, which also fires when focus scrolls the page under a resting pointer.
document.addEventListener("pointermove", showValues);
document.addEventListener("focusin", showValues);
document.addEventListener("focusout", () => readout.remove());
document.addEventListener("keydown", moveFocus);
