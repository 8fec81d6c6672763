export const getElement = (id) => document.getElementById(id);
export const formatNumber = (value) => value.toLocaleString("en");
export const formatCount = (count, noun) => `${formatNumber(count)} ${noun}${count === 1 ? "" : "s"}`;
/** The second click of a double click would decide the next label or pair before the reviewer sees it. */
export const ignoreRepeatedClicks = (handleClick) => (event) => event.detail < 2 && handleClick(event);

/** String children become text nodes, so corpus text is never parsed as markup. */
export function createElement(tag, attributes = {}, ...children) {
  const element = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
    else if (value !== null && value !== undefined) element.setAttribute(name, value);
  }
  element.append(...children.flat(Infinity).filter(Boolean));
  return element;
}

let toastTimer;
export function showToast(message) {
  const toast = getElement("toast");
  toast.textContent = message;
  toast.hidden = false;
  clearTimeout(toastTimer);
  toastTimer = setTimeout(() => (toast.hidden = true), 3000 + 50 * message.length);
}
