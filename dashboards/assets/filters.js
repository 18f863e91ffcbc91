// @ts-check
// A page that Back brings out of the browser's memory still holds the filter that was typed to leave it.

addEventListener("pageshow", (event) => {
  if (!event.persisted) return;
  for (const form of document.forms) if (form.method === "get") form.reset();
});
