// Building the page. Text only ever goes in as text, never as markup.

export const byId = (id) => document.getElementById(id);

export function element(tag, properties = {}, ...children) {
  const node = document.createElement(tag);
  for (const [name, value] of Object.entries(properties)) {
    if (name === "role" || name.includes("-")) node.setAttribute(name, value);
    else node[name] = value;
  }
  node.append(...children.flat().filter(Boolean));
  return node;
}

let toastTimer;
export function toast(message) {
  byId("toast").textContent = message;
  clearTimeout(toastTimer);
  toastTimer = setTimeout(() => (byId("toast").textContent = ""), 8000);
}

/** An event handler that shows its errors, and cannot be set off twice at once. */
export function handler(action) {
  let busy = false;
  return async (event) => {
    event?.preventDefault();
    if (busy) return;
    busy = true;
    try {
      await action(event);
    } catch (error) {
      toast(error.message);
    } finally {
      busy = false;
    }
  };
}

export const button = (text, action, properties = {}) =>
  element("button", { type: "button", onclick: handler(action), ...properties }, text);
