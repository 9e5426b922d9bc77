// The parts that show a verdict: its status line and its pictures.
import { blob } from "./api.js";
import { button, element } from "./dom.js";

/** For a reading or a camera. */
export function statusLine({ verdict, sign, summary }) {
  const kind = verdict.camera_fault ? "fault" : verdict.status;
  return element("p", { className: `status ${kind}` }, element("span", { "aria-hidden": "true" }, `${sign} `), summary);
}

/** An <img> cannot send the key, so each picture is fetched. */
export function picture(readingId, alt, caption) {
  const image = element("img", { alt });
  const note = element("figcaption", {}, caption);
  const figure = element("figure", {}, image, note);
  figure.show = async (view) => {
    try {
      const address = URL.createObjectURL(await blob(`readings/${readingId}/frame?view=${view}`));
      image.onload = () => URL.revokeObjectURL(address);
      image.src = address;
    } catch (error) {
      image.hidden = true;
      note.textContent = error.message;
    }
  };
  figure.show("marked");
  return figure;
}

export function beside(figure, usualId) {
  const usual = usualId && picture(usualId, "A frame that you confirmed as well", "When it looked well");
  return element("div", { className: "pictures" }, figure, usual);
}

export function heatButton(figure) {
  const toggle = button("Heat map", () => {
    const on = toggle.getAttribute("aria-pressed") !== "true";
    toggle.setAttribute("aria-pressed", on);
    return figure.show(on ? "heat" : "marked");
  }, { "aria-pressed": "false" });
  return toggle;
}
