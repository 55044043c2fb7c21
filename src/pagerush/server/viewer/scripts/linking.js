// Lights a block's box and its text together, brings each into view for the other, and says where the block came from.
import { on } from "./changes.js";
import { find, setText } from "./dom.js";
import { boxes, current, showPicture } from "./picture.js";
import { shown } from "./queue.js";
import { blockOf, pane } from "./text.js";

const NEAREST = { block: "nearest", inline: "nearest" };
let linked = null; // the page's `number`, and the block's `index`

export const linkedText = () => linked && blockOf(linked.number, linked.index);

export function unlink() {
  document.querySelectorAll(".linked").forEach((element) => element.classList.remove("linked"));
  linked = null;
  setText(find("#note"), "");
}

// `mark` is the marked word that is pointed at, if any.
export function link(number, index, mark) {
  if (linked?.number !== number || linked.index !== index) unlink();
  linked = { number, index };
  showPicture(number);
  const [text, box] = [blockOf(number, index), boxes.querySelector(`[data-block="${index}"]`)];
  for (const element of [text, box]) element?.classList.add("linked");
  setText(find("#note"), mark ? markNote(mark) : blockNote(shown.page(number).blocks[index], text));
  return { text, box };
}

const markNote = (mark) => `${mark.textContent} – ${mark.title}`;

// Words in a row that have one note get it once.
function blockNote(block, text) {
  const runs = [];
  for (const { textContent, title } of text?.querySelectorAll("mark") ?? []) {
    if (runs.at(-1)?.title === title) runs.at(-1).textContent += ` ${textContent}`;
    else runs.push({ textContent, title });
  }
  const isUnmarked = block?.before && !text?.querySelector("mark.repaired");
  const notes = [...runs.map(markNote), ...(isUnmarked ? [`Before its repair: ${block.before}`] : [])];
  return [block?.origin, notes.join("; ")].filter(Boolean).join("\n");
}

function fromText({ target }) {
  const block = target.closest("[data-block]");
  if (!block) return;
  const number = Number(block.closest(".page").dataset.number);
  link(number, Number(block.dataset.block), target.closest("mark")).box?.scrollIntoView(NEAREST);
}

function fromBox({ target, type }) {
  if (!target.dataset.block) return;
  const { text } = link(current, Number(target.dataset.block));
  text?.scrollIntoView(NEAREST);
  if (type === "click") text?.focus({ preventScroll: true });
}

// Not mouseover, which also comes when text scrolls under a pointer at rest. A finger moves only to scroll.
const ifPointing = (listener) => (event) => event.pointerType !== "touch" && listener(event);

pane.addEventListener("pointermove", ifPointing(fromText));
pane.addEventListener("click", fromText);
pane.addEventListener("focusin", (event) => event.target !== linkedText() && fromText(event));
boxes.addEventListener("pointermove", ifPointing(fromBox));
boxes.addEventListener("click", fromBox);
pane.addEventListener("keydown", (event) => {
  const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
  if (!step || event.shiftKey || !event.target.dataset.block) return;
  const blocks = [...pane.querySelectorAll("[data-block]")];
  const next = blocks[blocks.indexOf(event.target) + step];
  if (!next) return;
  event.preventDefault();
  next.focus({ preventScroll: true });
  next.scrollIntoView(NEAREST);
});
on("shown", unlink);
on("page", (job, number) => job === shown && number === linked?.number && link(number, linked.index));
