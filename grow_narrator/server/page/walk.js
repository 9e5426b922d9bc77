// The walk-through: one question at a time, and then the reading that the answers give.
import { api } from "./api.js";
import { button, byId, element } from "./dom.js";
import { statusLine } from "./reading.js";

const body = byId("walk-body");
byId("walk-close").onclick = () => byId("walk").close();

export async function startWalk(readingId) {
  await step(readingId, []);
  byId("walk").showModal();
  body.querySelector("h3").focus();
}

async function step(readingId, answers) {
  const { question, reading, causes } = await api("walk", { reading_id: readingId, answers: Object.fromEntries(answers) });
  const back = answers.length > 0 && element("div", { className: "row" }, button("Back", () => step(readingId, answers.slice(0, -1))));
  const choose = (option) => button(option.text, () => step(readingId, [...answers, [question.id, option.id]]));
  body.replaceChildren(
    ...(question ? [panel(question.text, question.options.map(choose))] : result(reading, causes)).filter(Boolean),
    back || "",
  );
  body.querySelector("h3").focus();
}

const panel = (title, choices) =>
  element("div", { className: "reference" }, element("h3", { tabIndex: -1 }, title), element("div", { className: "choices" }, choices));

function result(reading, causes) {
  const vouch = (cause) =>
    button(`Yes: ${cause.text}`, async () => {
      await api(`readings/${reading.id}/cause`, { cause: cause.id });
      asked.replaceChildren(element("p", { role: "status" }, "The picture is kept as a training example."));
    });
  const asked = causes.length > 0 && panel("Have you checked, and are you sure of the cause?", causes.map(vouch));
  const title = element("h3", { tabIndex: -1 }, "What your answers point to");
  const text = element("p", { className: "narration" }, reading.narration.text);
  return [element("div", { className: "card" }, title, statusLine(reading), text), asked];
}
