// @ts-check
// Keeps the live part of a page current, for as long as the server marks it so.

const INTERVAL_MS = 2000;

/** @returns {Promise<void>} */
async function refresh() {
  const shown = document.querySelector("#live[data-live]");
  if (!shown) return;
  const isInUse = shown.querySelector("form:focus-within") || !getSelection()?.isCollapsed;
  if (!document.hidden && !isInUse) {
    // A coordinator that is away is asked again.
    const page = await fetch(location.href).then((reply) => reply.text(), () => "");
    const fresh = new DOMParser().parseFromString(page, "text/html").querySelector("#live");
    if (fresh && !fresh.isEqualNode(shown)) shown.replaceWith(fresh);
  }
  setTimeout(refresh, INTERVAL_MS);
}

setTimeout(refresh, INTERVAL_MS);
