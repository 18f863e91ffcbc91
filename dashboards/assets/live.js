// @ts-check
// Keeps the live part of a page current, for as long as the server marks it so.

const INTERVAL_MS = 2000;

/**
 * What a node is known by from one version of the page to the next, if it is more than its place.
 * @param {Node} node
 * @returns {string}
 */
function identity(node) {
  if (node instanceof HTMLOptionElement) return `option ${node.value}`;
  return node instanceof Element ? node.id : "";
}

/**
 * Changes only what differs, so that the scroll, the focus, open folds and unsent choices all stay.
 * @param {Node} shown
 * @param {Node} fresh
 * @returns {void}
 */
function update(shown, fresh) {
  if (shown.isEqualNode(fresh)) return;
  if (!(shown instanceof Element && fresh instanceof Element)) {
    shown.nodeValue = fresh.nodeValue;
    return;
  }
  for (const name of new Set([...shown.getAttributeNames(), ...fresh.getAttributeNames()])) {
    const value = fresh.getAttribute(name);
    if (name === "open" || value === shown.getAttribute(name)) continue;
    if (value === null) shown.removeAttribute(name);
    else shown.setAttribute(name, value);
  }
  const named = new Map([...shown.childNodes].map((child) => [identity(child), child]));
  let next = shown.firstChild;
  for (const child of [...fresh.childNodes]) {
    /** @type {ChildNode | null | undefined} */
    const match = identity(child) ? named.get(identity(child)) : next;
    if (match?.parentNode !== shown || match.nodeName !== child.nodeName || identity(match) !== identity(child)) {
      shown.insertBefore(child, next);
      continue;
    }
    next = removeUpTo(next, match)?.nextSibling ?? null;
    update(match, child);
  }
  removeUpTo(next, null);
}

/**
 * @param {ChildNode | null} first
 * @param {ChildNode | null} kept
 * @returns {ChildNode | null} the node at which it stopped
 */
function removeUpTo(first, kept) {
  let node = first;
  while (node && node !== kept) {
    const after = node.nextSibling;
    node.remove();
    node = after;
  }
  return node;
}

/**
 * @returns {Promise<Element | string>} the live part as it is now, or why it cannot be had
 */
async function fetchLivePart() {
  try {
    const reply = await fetch(location.href, { signal: AbortSignal.timeout(10 * INTERVAL_MS) });
    if ([401, 403].includes(reply.status) || new URL(reply.url).pathname === "/sign-in") {
      return "you are signed out, or your token was revoked";
    }
    const page = new DOMParser().parseFromString(await reply.text(), "text/html");
    return page.querySelector("#live") ?? `the coordinator answers with status ${reply.status}`;
  } catch {
    return "the coordinator does not answer";
  }
}

/**
 * @param {Element} shown
 * @param {string} why
 * @returns {void}
 */
function markAsStale(shown, why) {
  const notice = document.querySelector("#stale") ?? document.createElement("p");
  Object.assign(notice, { id: "stale", className: "alarm", role: "alert" });
  const text = `This page is no longer live: ${why}.`;
  if (notice.textContent !== text) notice.textContent = text;
  if (!notice.isConnected) shown.before(notice);
}

/** @returns {Promise<void>} */
async function refresh() {
  const shown = document.querySelector("#live[data-live]");
  if (!shown) return;
  if (!document.hidden) {
    const fresh = await fetchLivePart();
    if (typeof fresh === "string") {
      markAsStale(shown, fresh);
    } else {
      document.querySelector("#stale")?.remove();
      // Text that is selected may be about to be copied.
      if (getSelection()?.type !== "Range") update(shown, fresh);
    }
  }
  setTimeout(refresh, INTERVAL_MS);
}

setTimeout(refresh, INTERVAL_MS);
