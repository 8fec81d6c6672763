/** Modal dialogs for selecting an option and for entering text. */

import { moveFocus } from "./action_queue.js";
import { createElement, getElement } from "./dom.js";

/** Open `dialog`, and resolve when it closes. */
export function runDialog(dialog) {
  dialog.returnValue = "";
  moveFocus(dialog);
  return new Promise((resolve) => dialog.addEventListener("close", resolve, { once: true }));
}

/**
 * Resolve to the selected `{name, description}` from `getOptions(inputText)`, or to null if the dialog is cancelled.
 * With `allowCustom`, the input text itself is an option. `initialText` is the active option until the reviewer types.
 */
export async function promptForOption(title, getOptions, { allowCustom = false, initialText = "", error = "" } = {}) {
  const [dialog, input, list] = ["picker", "picker-input", "picker-options"].map(getElement);
  let options = [], activeIndex = 0, selectedOption = null, pendingLoad;

  function selectOption(option) {
    selectedOption = option;
    dialog.close();
  }

  function renderOptions() {
    list.replaceChildren(...options.map((option, index) =>
      createElement("li", { id: `option-${index}`, role: "option", "aria-selected": index === activeIndex, onclick: () => selectOption(option) },
        createElement("b", {}, option.name), createElement("span", { class: "muted" }, option.description))));
    input.setAttribute("aria-activedescendant", `option-${activeIndex}`);
    list.children[activeIndex]?.scrollIntoView({ block: "nearest" });
  }

  async function loadOptions(isInitial = false) {
    const text = input.value.trim();
    const matches = await Promise.resolve(getOptions(isInitial ? "" : text)).catch((loadError) => {
      getElement("picker-error").textContent = loadError.message;
      return [];
    });
    if (text !== input.value.trim()) return;
    const isCustom = allowCustom && text && !matches.some((option) => option.name === text);
    options = isCustom ? [...matches, { name: text, description: "as typed" }] : matches;
    activeIndex = isInitial ? Math.max(0, options.findIndex((option) => option.name === text)) : 0;
    renderOptions();
  }

  input.oninput = () => (pendingLoad = loadOptions());
  input.onkeydown = async (event) => {
    const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    if (event.isComposing || !(step || event.key === "Enter")) return;
    event.preventDefault();
    await pendingLoad;
    if (!options.length) return;
    if (!step) return selectOption(options[activeIndex]);
    activeIndex = (activeIndex + step + options.length) % options.length;
    renderOptions();
  };
  getElement("picker-title").textContent = title;
  getElement("picker-error").textContent = error;
  input.value = initialText;
  input.select();
  renderOptions();
  pendingLoad = loadOptions(true);
  await runDialog(dialog);
  return selectedOption;
}

export const promptFromList = (title, options) =>
  promptForOption(title, (text) => options.filter((option) => option.name.toLowerCase().includes(text.toLowerCase())));

/** Resolve to the entered text, or to null if the dialog is cancelled. */
export async function promptForText(title, hint, initialText, error = "") {
  const [dialog, input] = ["editor", "editor-input"].map(getElement);
  getElement("editor-title").textContent = title;
  getElement("editor-hint").textContent = hint;
  getElement("editor-error").textContent = error;
  input.value = initialText;
  input.onkeydown = (event) => {
    if (event.key !== "Enter" || event.isComposing) return;
    event.preventDefault();
    dialog.close("save");
  };
  await runDialog(dialog);
  return dialog.returnValue ? input.value.trim() : null;
}

/**
 * Pass the text from `prompt(text, error)` to `save`. If that fails, prompt again with the text, so that it is not lost.
 * Resolve to the result of `save`, or to false if the dialog is cancelled.
 */
export async function promptUntilSaved(prompt, initialText, save) {
  for (let text = initialText, message = ""; (text = await prompt(text, message)); ) {
    try {
      return await save(text);
    } catch (error) {
      message = error.message;
    }
  }
  return false;
}

/** Resolve to whether the reviewer saves despite `problems`. Enter cancels, so that a habitual keystroke cannot confirm. */
export async function confirmProblems(problems) {
  const dialog = getElement("confirmation");
  getElement("problems").replaceChildren(...problems.map((problem) => createElement("li", {}, problem)));
  dialog.onkeydown = (event) => {
    if (event.key === "y") dialog.close("save");
  };
  await runDialog(dialog);
  return Boolean(dialog.returnValue);
}

/** Resolve to a role from `options` for each slot of `currentRoles` ("" to remove it), or to null if the dialog is cancelled. */
export async function promptForRoles(title, currentRoles, options) {
  const dialog = getElement("role-editor");
  const selects = Object.entries(currentRoles).map(([slot, role]) => {
    const select = createElement("select", { name: slot });
    const unlisted = [...new Set([role, slot.split("=")[0]])].filter((name) => name && !options.some((option) => option.name === name));
    const formatOption = ({ name, description }) => new Option(description ? `${name}: ${description.slice(0, 60)}` : name, name);
    select.append(...[...unlisted.map((name) => ({ name })), ...options].map(formatOption), new Option("Remove this argument", ""));
    select.value = role;
    return select;
  });
  getElement("role-title").textContent = title;
  getElement("role-fields").replaceChildren(...selects.map((select) => createElement("label", {}, createElement("bdi", {}, select.name), select)));
  await runDialog(dialog);
  return dialog.returnValue ? Object.fromEntries(selects.map((select) => [select.name, select.value])) : null;
}
