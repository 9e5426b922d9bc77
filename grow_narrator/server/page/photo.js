// Taking a photo, framing one leaf in it, and showing the reading.
import { api } from "./api.js";
import { chatAbout, offerPhoto } from "./chat.js";
import { button, byId, element, handler } from "./dom.js";
import { beside, heatButton, picture, statusLine } from "./reading.js";
import { startWalk } from "./walk.js";

const form = byId("photo-form");
const stage = byId("crop-stage");
const image = stage.querySelector("img");
const { size, across, down, crop } = form.elements;
let file;

/** The square, as shares of the photo's width and height. */
function square() {
  const side = (size.value / 100) * Math.min(image.naturalWidth, image.naturalHeight);
  const [width, height] = [side / image.naturalWidth, side / image.naturalHeight];
  return { left: ((1 - width) * across.value) / 100, top: ((1 - height) * down.value) / 100, width, height };
}

function draw() {
  for (const [edge, share] of Object.entries(square())) byId("crop-box").style[edge] = `${100 * share}%`;
}

function dragTo(event) {
  if (!event.buttons) return;
  const bounds = stage.getBoundingClientRect();
  const { width, height } = square();
  if (width < 1) across.value = (100 * ((event.clientX - bounds.left) / bounds.width - width / 2)) / (1 - width);
  if (height < 1) down.value = (100 * ((event.clientY - bounds.top) / bounds.height - height / 2)) / (1 - height);
  draw();
}

for (const input of form.querySelectorAll("[type=file]")) {
  input.onchange = () => {
    if (!input.files.length) return;
    file = input.files[0];
    [size.value, across.value, down.value] = [100, 50, 50];
    URL.revokeObjectURL(image.src);
    // A browser that cannot show this format sends it whole.
    byId("cropper").hidden = true;
    image.src = URL.createObjectURL(file);
    byId("check").disabled = false;
    byId("photo-result").replaceChildren();
  };
}
image.onload = () => {
  byId("cropper").hidden = false;
  draw();
};
size.oninput = across.oninput = down.oninput = draw;
stage.onpointerdown = stage.onpointermove = dragTo;

form.onsubmit = handler(async () => {
  const query = new URLSearchParams(crop.value.trim() ? { crop: crop.value } : {});
  const isFramed = size.value !== "100" || across.value !== "50" || down.value !== "50";
  if (isFramed) {
    const { left, top, width, height } = square();
    query.set("region", [left, top, left + width, top + height].map((share) => Math.min(share, 1).toFixed(4)));
  }
  const result = byId("photo-result");
  result.replaceChildren(element("p", { className: "card quiet" }, "Looking…"));
  try {
    result.replaceChildren(readingCard(await api(`photos?${query}`, file)));
  } catch (error) {
    result.replaceChildren(element("p", { className: "card status fault" }, error.message));
  }
  result.scrollIntoView({ block: "start" });
});

function readingCard(reading) {
  offerPhoto(reading);
  const figure = picture(reading.id, "The part of your photo that was checked");
  return element(
    "article",
    { className: "card" },
    statusLine(reading),
    beside(figure),
    element("p", { className: "narration" }, reading.narration.text),
    element(
      "div",
      { className: "row" },
      button("Find the cause", () => startWalk(reading.id), { className: reading.is_settled ? "" : "primary" }),
      reading.has_heat_map && heatButton(figure),
      button("Ask", () => chatAbout(`reading_id:${reading.id}`)),
    ),
  );
}
