import { api, labels } from "./api.js";
import { button, byId, element, handler, toast } from "./dom.js";
import { beside, picture } from "./reading.js";

let shown;
const answered = [];

export async function showReview() {
  const [queue, { review_answers: answers }] = await Promise.all([api("review"), labels()]);
  byId("review-count").textContent = queue.length;
  byId("review-count").hidden = !queue.length;
  // The episode on screen stays until it is answered, so that a tap never lands on another.
  const episode = queue.find(({ id }) => id === shown) ?? queue[0];
  if ((episode?.id ?? null) === shown) return;
  shown = episode?.id ?? null;
  byId("review-item").replaceChildren(episode ? question(episode, answers) : element("p", { className: "card" }, "Nothing is waiting for review."));
}

function question(episode, answers) {
  const answer = (choice) => async () => {
    toast((await api(`episodes/${episode.id}/review`, { answer: choice })).message);
    answered.push(episode.id);
    byId("undo").hidden = false;
    await showReview();
    byId("review-title").focus();
  };
  return element(
    "div",
    { className: "reference" },
    element("h3", {}, `${episode.camera}: was this a problem?`),
    element("p", { className: "quiet" }, `${episode.summary}. From ${new Date(episode.opened).toLocaleString()}${episode.closed ? "" : ", and still open"}.`),
    beside(picture(episode.reading_id, "The frame that was flagged", "Flagged"), episode.usual_id),
    element("div", { className: "row" }, Object.entries(answers).map(([choice, text]) => button(text, answer(choice)))),
  );
}

byId("undo").onclick = handler(async () => {
  await api("review/undo", { episode_id: answered.at(-1) });
  answered.pop();
  toast("Your answer is taken back.");
  byId("undo").hidden = !answered.length;
  shown = undefined;
  await showReview();
});
