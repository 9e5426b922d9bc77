// Which section shows, and keeping the page current.
import { api, lines } from "./api.js";
import { showCameras } from "./cameras.js";
import { showSuggestions } from "./chat.js";
import { byId, element, toast } from "./dom.js";
import "./photo.js";
import { showReview } from "./review.js";

function showSection(event) {
  const links = [...document.querySelectorAll("nav a")];
  const current = links.find((link) => link.hash === location.hash) ?? links[0];
  for (const link of links) {
    byId(link.hash.slice(1)).hidden = link !== current;
    if (link === current) link.setAttribute("aria-current", "page");
    else link.removeAttribute("aria-current");
  }
  if (event) byId(`${current.hash.slice(1)}-title`).focus({ preventScroll: true });
  scrollTo(0, 0);
}

function setOffline(offline) {
  byId("offline").hidden = !offline;
  document.body.classList.toggle("offline", offline);
}

async function showTroubles() {
  const messages = (await api("/health")).troubles.map((trouble) => trouble.message);
  // A screen reader would announce a banner again each time that it was rebuilt.
  if (byId("troubles").textContent === messages.join("")) return;
  byId("troubles").replaceChildren(...messages.map((message) => element("p", { className: "banner" }, message)));
}

let pending;
function refreshSoon() {
  pending ??= setTimeout(async () => {
    pending = undefined;
    const parts = [showCameras(), showReview(), showTroubles(), showSuggestions()];
    await Promise.all(parts).then(() => setOffline(false), () => setOffline(true));
  }, 150);
}

async function follow() {
  for (;;) {
    try {
      for await (const line of lines("events")) {
        const event = line.startsWith("data:") && JSON.parse(line.slice(5));
        if (event.kind === "alert") toast(event.title);
        if (line) refreshSoon(); // A ping too, since a reading grows old without an event.
      }
    } catch {
      // The banner below says so.
    }
    setOffline(true);
    await new Promise((resolve) => setTimeout(resolve, 3000));
  }
}

addEventListener("hashchange", showSection);
document.addEventListener("visibilitychange", refreshSoon);
setInterval(refreshSoon, 60000);
showSection();
follow();
