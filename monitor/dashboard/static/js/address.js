// The address bar holds all that a view needs, so every view can be bookmarked and shared.
// Addresses are relative, so the page also works under a proxy's path prefix.

export const parameters = () => Object.fromEntries(new URLSearchParams(location.search));

export function address(path, values = {}) {
  const given = Object.entries(values).filter(([, value]) => value != null && value !== "");
  return given.length ? `${path}?${new URLSearchParams(given)}` : path;
}

/** This view's address with some parameters changed. */
export const changed = (values) => address(location.pathname, { ...parameters(), ...values });

export function go(url, { replace = false } = {}) {
  history[replace ? "replaceState" : "pushState"](null, "", url);
  dispatchEvent(new PopStateEvent("popstate"));
}

export const change = (values) => go(changed(values), { replace: true });

export function followLinks() {
  document.addEventListener("click", (event) => {
    const link = event.target.closest("a[href]:not([download])");
    if (!link || event.button || event.ctrlKey || event.metaKey || event.shiftKey) return;
    event.preventDefault();
    go(link.getAttribute("href"));
  });
}
