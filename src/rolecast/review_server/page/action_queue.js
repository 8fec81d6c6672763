/** Keys can be pressed faster than the server responds, so actions run sequentially. */

import { showToast } from "./dom.js";

/** The running action, followed by the pending ones. */
const actions = [];

/** If an action fails, the pending actions are cancelled. */
export async function enqueueAction(action) {
  if (actions.push(action) > 1) return;
  document.body.ariaBusy = "true";
  try {
    for (; actions.length; actions.shift()) await actions[0]();
  } catch (error) {
    actions.length = 0;
    showToast(error.message);
  }
  document.body.ariaBusy = "false";
  document.dispatchEvent(new Event("idle"));
}

/** Focus a field, button or dialog. Pending actions are cancelled, because their keystrokes were meant as its input. */
export function moveFocus(target) {
  actions.splice(1);
  if (target instanceof HTMLDialogElement) target.showModal();
  else target?.focus();
}
