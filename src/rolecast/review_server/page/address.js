/** The address's fragment, which holds the view, so that a reload, a bookmark and the Back button restore it. */

export const readAddress = () => Object.fromEntries(new URLSearchParams(location.hash.slice(1)));

/** A change of view is a new history entry. Null and undefined `fields` are omitted. */
export function writeAddress(view, fields = {}) {
  const entries = Object.entries({ view: view === "review" ? null : view, ...fields }).filter(([, value]) => (value ?? null) !== null);
  const isNewView = (readAddress().view ?? "review") !== view;
  history[isNewView ? "pushState" : "replaceState"](null, "", `#${new URLSearchParams(entries)}`);
}
