// Turning to a page, by the buttons, by its number, or by scrolling its text.
import { find } from "./dom.js";
import { linkedText, unlink } from "./linking.js";
import { current, showPicture } from "./picture.js";
import { shown } from "./queue.js";
import { pane, sections } from "./text.js";

const READING_LINE = 0.4; // of the pane's height. The page that crosses it has its picture shown.

export function turnTo(number) {
  if (!sections.has(number)) return;
  unlink();
  sections.get(number).scrollIntoView();
  showPicture(number);
}

function turnToTyped({ target }) {
  const wanted = Number.parseInt(target.value) || current;
  turnTo(shown.numbers.find((number) => number >= wanted) ?? shown.numbers.at(-1));
  target.value = current || "";
}

function followScrolling() {
  const view = pane.getBoundingClientRect();
  const lit = linkedText()?.getBoundingClientRect();
  if (lit && lit.bottom > view.top && lit.top < view.bottom) return;
  const line = view.top + READING_LINE * view.height;
  const number = shown?.numbers.find((number) => sections.get(number).getBoundingClientRect().bottom > line);
  if (number && number !== current) {
    unlink();
    showPicture(number);
  }
}

pane.addEventListener("scroll", followScrolling);
find("#previous").addEventListener("click", () => turnTo(shown.numbers.findLast((number) => number < current)));
find("#next").addEventListener("click", () => turnTo(shown.numbers.find((number) => number > current)));
find("#number").addEventListener("change", turnToTyped);
find("#number").addEventListener("keydown", (event) => event.key === "Enter" && turnToTyped(event));
