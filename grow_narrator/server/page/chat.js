import { labels, lines } from "./api.js";
import { button, byId, element, handler } from "./dom.js";

const subject = byId("chat-subject");
const log = byId("chat-log");
const offered = { cameras: [], photo: [] };
let questions = [];

function listSubjects() {
  const wanted = [["", "All cameras"], ...offered.photo, ...offered.cameras];
  if (JSON.stringify(wanted) === JSON.stringify([...subject.options].map((one) => [one.value, one.text]))) return;
  const chosen = subject.value;
  subject.replaceChildren(...wanted.map(([value, text]) => element("option", { value }, text)));
  if (wanted.some(([value]) => value === chosen)) subject.value = chosen;
  else startAgain();
}

export function offerCameras(cameras) {
  offered.cameras = cameras.map((camera) => [`camera_id:${camera.id}`, camera.name]);
  listSubjects();
}

export function offerPhoto(reading) {
  offered.photo = [[`reading_id:${reading.id}`, "My photo"]];
  listSubjects();
  subject.value = offered.photo[0][0];
  startAgain();
}

export function chatAbout(value) {
  if (subject.value !== value) startAgain();
  subject.value = value;
  location.hash = "chat";
}

export async function showSuggestions() {
  const { suggested_questions: suggested } = await labels();
  const holder = byId("suggestions");
  if (!holder.children.length) holder.append(...suggested.map((question) => button(question, () => ask(question))));
}

function startAgain() {
  questions = [];
  log.replaceChildren();
}

async function ask(question) {
  const [field, id] = subject.value.split(":");
  const answer = element("p", { className: "answer", "aria-busy": "true" });
  log.append(element("p", { className: "asked" }, question), answer);
  questions = [...questions.slice(-20), question];
  try {
    for await (const line of lines("ask", { questions, ...(id && { [field]: Number(id) }) })) {
      const { text, error, done } = JSON.parse(line);
      if (error) throw new Error(error.message);
      if (done) return;
      answer.append(text);
      byId("chat-form").scrollIntoView({ block: "center" });
    }
    throw new Error("The answer was cut off.");
  } catch (error) {
    answer.append(` (${error.message})`);
  } finally {
    answer.removeAttribute("aria-busy");
  }
}

subject.onchange = startAgain;
byId("chat-form").onsubmit = handler(({ target: form }) => {
  const question = form.question.value;
  form.reset();
  return ask(question);
});
listSubjects();
