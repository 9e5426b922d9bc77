import { api, labels } from "./api.js";
import { chatAbout, offerCameras } from "./chat.js";
import { button, byId, element, handler, toast } from "./dom.js";
import { beside, heatButton, picture, statusLine } from "./reading.js";
import { startWalk } from "./walk.js";

const cards = new Map();

export async function showCameras() {
  const [cameras, offered] = await Promise.all([api("cameras"), labels()]);
  const list = byId("camera-list");
  // A card is rebuilt only when it has changed, so that focus and open menus survive a refresh.
  const wanted = cameras.map((camera) => {
    const look = JSON.stringify({ ...camera, age_seconds: null, age: null });
    const old = cards.get(camera.id);
    if (old?.look !== look) cards.set(camera.id, { look, node: card(camera, offered, old?.node.querySelector("details").open) });
    const { node } = cards.get(camera.id);
    node.querySelector(".age").textContent = camera.stale && camera.reading ? `Stale: ${camera.age}` : camera.age;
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

function card(camera, { notes, snooze_hours: hours, episode_question: question, episode_answers: answers }, menuOpen = false) {
  const { reading, is_flagged: flagged } = camera;
  const tell = (route, body, done) => async () => {
    await api(`cameras/${camera.id}/${route}`, body);
    toast(done);
    await showCameras();
  };
  const checked = (question, action) => () => confirm(question) && action();
  // A note or a confirmation ends an open episode only if the grower says so.
  const askThenTell = (route, body, done) => () => {
    const closes = Boolean(camera.problem) && confirm(`${question}\n\nOK: ${answers.yes}.\nCancel: ${answers.no}.`);
    return tell(route, { ...body, closes_episode: closes }, done)();
  };
  const confirmWell = askThenTell("confirm", {}, "The latest frames are now this camera's baseline.");
  const figure = reading?.has_frame && picture(reading.id, `The frame from ${camera.name}`, flagged && "Flagged");
  const noteButtons = notes.map(({ id, text, forgets_baseline }) => {
    const send = askThenTell("notes", { note: id }, "Noted.");
    return button(text, forgets_baseline ? checked("The camera will forget its baseline. Go on?", send) : send);
  });
  return element(
    "article",
    { className: `card camera${camera.stale ? " stale" : ""}`, id: `camera-${camera.id}`, "aria-label": camera.name },
    element("div", { className: "heading" }, element("h3", { tabIndex: -1 }, camera.name), element("span", { className: "age quiet" })),
    statusLine(camera),
    figure && beside(figure, flagged && reading.usual_id),
    element("p", { className: "narration" }, camera.narration),
    element(
      "div",
      { className: "strip", role: "img", "aria-label": `${camera.recently_flagged} of the last ${camera.recent.length} readings were flagged` },
      camera.recent.map((status) => element("span", { className: status })),
    ),
    camera.snoozed_until && element("p", { className: "quiet" }, `Snoozed until ${new Date(camera.snoozed_until).toLocaleString()}`),
    element(
      "div",
      { className: "row" },
      camera.has_own_gate && !camera.confirmed && figure && button("They look well", confirmWell, { className: "primary" }),
      flagged && button("Find the cause", () => startWalk(reading.id), { className: "primary" }),
      figure && reading.has_heat_map && heatButton(figure),
      button("Ask", () => chatAbout(`camera_id:${camera.id}`)),
      camera.is_live && button("Check now", tell("check", {}, "Checked.")),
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
          : button(`Snooze for ${hours} hours`, tell("snooze", { hours }, `Alerts are held back for ${hours} hours.`)),
        camera.confirmed && button("New baseline", checked("Do the plants look well right now?", confirmWell)),
        camera.has_own_gate && noteButtons,
        camera.undoable_note && button(camera.undo_label, tell("notes/undo", { note: camera.undoable_note }, "Taken back.")),
      ),
    ),
  );
}

byId("camera-form").onsubmit = handler(async ({ target: form }) => {
  const fields = Object.fromEntries([...new FormData(form)].filter(([, value]) => value));
  byId("camera-trial").textContent = "Asking the camera…";
  const { name, trial } = await api("cameras", fields).finally(() => (byId("camera-trial").textContent = ""));
  // A failure stays beside the form, since it is too long for a toast and says what to do.
  if (trial.worked) toast(trial.message);
  else byId("camera-trial").textContent = `${name} was added, but gave no picture. ${trial.message}`;
  form.reset();
  byId("add-camera").open = !trial.worked;
  await showCameras();
});
