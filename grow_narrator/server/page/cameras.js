import { api } from "./api.js";
import { chatAbout, offerCameras } from "./chat.js";
import { ago, button, byId, element, handler, toast } from "./dom.js";
import { beside, heatButton, picture, statusLine } from "./reading.js";
import { startWalk } from "./walk.js";

const NOTES = {
  trained: "I trained or defoliated",
  flip: "I flipped to flower",
  late_flower: "It is late flower",
  harvest: "I harvested",
  new_grow: "A new grow has started",
  moved: "I moved the camera",
};
const RESETS = ["harvest", "new_grow", "moved"];
const cards = new Map();

export async function showCameras() {
  const cameras = await api("cameras");
  const list = byId("camera-list");
  // A card is rebuilt only when it has changed, so that focus and open menus survive a refresh.
  const wanted = cameras.map((camera) => {
    const look = JSON.stringify({ ...camera, age_seconds: null });
    const old = cards.get(camera.id);
    if (old?.look !== look) cards.set(camera.id, { look, node: card(camera, old?.node.querySelector("details").open) });
    const { node } = cards.get(camera.id);
    const age = camera.age_seconds === null ? "no frame yet" : ago(camera.age_seconds);
    node.querySelector(".age").textContent = camera.stale && camera.reading ? `Stale: ${age}` : age;
    return node;
  });
  if (wanted.length !== list.children.length || wanted.some((node, place) => node !== list.children[place])) {
    const focused = document.activeElement.closest(".camera")?.id;
    list.replaceChildren(...wanted);
    if (focused) byId(focused)?.querySelector("h3").focus({ preventScroll: true });
  }
  byId("no-cameras").hidden = cameras.length > 0;
  offerCameras(cameras);
}

function card(camera, menuOpen = false) {
  const { reading, verdict } = camera;
  const tell = (route, body, done) => async () => {
    await api(`cameras/${camera.id}/${route}`, body);
    toast(done);
    await showCameras();
  };
  const checked = (question, action) => () => confirm(question) && action();
  const confirmWell = tell("confirm", {}, "The latest frames are now this camera's baseline.");
  const flagged = ["worth_your_eyes", "finding"].includes(verdict.status);
  const figure = reading?.has_frame && picture(reading.id, `The frame from ${camera.name}`, flagged && "Flagged");
  const flags = camera.recent.filter((status) => ["worth_your_eyes", "finding"].includes(status)).length;
  const isOwn = camera.kind !== "posted";
  const notes = Object.entries(NOTES).map(([note, text]) => {
    const send = tell("notes", { note }, "Noted.");
    return button(text, RESETS.includes(note) ? checked("The camera will forget its baseline. Go on?", send) : send);
  });
  return element(
    "article",
    { className: `card camera${camera.stale ? " stale" : ""}`, id: `camera-${camera.id}`, "aria-label": camera.name },
    element("div", { className: "heading" }, element("h3", { tabIndex: -1 }, camera.name), element("span", { className: "age quiet" })),
    statusLine(verdict, camera.summary),
    figure && beside(figure, flagged && reading.usual_id),
    element("p", { className: "narration" }, camera.narration),
    element(
      "div",
      { className: "strip", role: "img", "aria-label": `${flags} of the last ${camera.recent.length} readings were flagged` },
      camera.recent.map((status) => element("span", { className: status })),
    ),
    camera.snoozed_until && element("p", { className: "quiet" }, `Snoozed until ${new Date(camera.snoozed_until).toLocaleString()}`),
    element(
      "div",
      { className: "row" },
      isOwn && !camera.confirmed && figure && button("They look well", confirmWell, { className: "primary" }),
      flagged && button("Find the cause", () => startWalk(reading.id), { className: "primary" }),
      figure && reading.has_heat_map && heatButton(figure),
      button("Ask", () => chatAbout(`camera_id:${camera.id}`)),
      isOwn && camera.kind !== "archive" && button("Check now", tell("check", {}, "Checked.")),
    ),
    element(
      "details",
      { open: menuOpen },
      element("summary", {}, "Notes and snooze"),
      element(
        "div",
        { className: "row" },
        camera.snoozed_until
          ? button("End the snooze", tell("snooze", { hours: 0 }, "Alerts are on again."))
          : button("Snooze for 12 hours", tell("snooze", { hours: 12 }, "Alerts are held back for 12 hours.")),
        camera.confirmed && button("New baseline", checked("Do the plants look well right now?", confirmWell)),
        isOwn && notes,
      ),
    ),
  );
}

byId("camera-form").onsubmit = handler(async ({ target: form }) => {
  const fields = Object.fromEntries([...new FormData(form)].filter(([, value]) => value));
  await api("cameras", fields);
  form.reset();
  byId("add-camera").open = false;
  await showCameras();
});
