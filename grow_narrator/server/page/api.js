// Calling the server, with its key if it wants one.
import { byId } from "./dom.js";

const linked = new URLSearchParams(location.hash.slice(1)).get("key");
if (linked) {
  localStorage.setItem("key", linked);
  history.replaceState(null, "", "#cameras");
}

let asking;
function askForKey() {
  return (asking ??= new Promise((resolve) => {
    const dialog = byId("key-dialog");
    byId("key-form").onsubmit = (event) => {
      event.preventDefault();
      localStorage.setItem("key", event.target.key.value.replace(/[^!-~]/g, ""));
      dialog.close("given");
    };
    dialog.onclose = () => {
      asking = undefined;
      resolve(dialog.returnValue === "given");
    };
    dialog.returnValue = "";
    dialog.showModal();
  }));
}

async function call(path, body) {
  for (;;) {
    const reply = await fetch(path.startsWith("/") ? path : `/api/v1/${path}`, {
      method: body === undefined ? "GET" : "POST",
      headers: { Authorization: `Bearer ${localStorage.getItem("key") ?? ""}` },
      body: body instanceof Blob ? body : JSON.stringify(body),
    }).catch(() => {
      throw new Error("The server is not answering.");
    });
    if (reply.ok) return reply;
    if (reply.status !== 401 || !(await askForKey())) throw new Error((await reply.json()).error.message);
  }
}

/** A GET, or a POST if there is a body. */
export async function api(path, body) {
  const reply = await call(path, body);
  return reply.status === 204 ? null : reply.json();
}

let fetchedLabels;

/** The notes, review answers and suggested questions to offer. They are fetched once. */
export const labels = async () => (fetchedLabels ??= await api("labels"));

export const blob = async (path) => (await call(path)).blob();

export async function* lines(path, body) {
  const reader = (await call(path, body)).body.pipeThrough(new TextDecoderStream()).getReader();
  let rest = "";
  for (let chunk; !(chunk = await reader.read()).done; ) {
    const parts = (rest + chunk.value).split("\n");
    rest = parts.pop();
    yield* parts;
  }
}
