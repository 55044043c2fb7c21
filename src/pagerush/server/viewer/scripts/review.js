// The list of places to review, each of which jumps to its place.
import { on } from "./changes.js";
import { find, make, openMenu, setText } from "./dom.js";
import { link } from "./linking.js";
import { turnTo } from "./navigation.js";
import { boxes } from "./picture.js";
import { shown } from "./queue.js";

const lists = new Map(); // by page number, each with the `places` that it shows

function lay() {
  lists.clear();
  shown?.numbers.forEach((number) => lists.set(number, { element: make("ul") }));
  find("#review").replaceChildren(...[...lists.values()].map((list) => list.element));
  shown?.numbers.forEach(draw);
}

function draw(number) {
  const [list, places] = [lists.get(number), shown.pages.get(number)?.places];
  if (list.places === places) return;
  list.places = places;
  list.element.replaceChildren(...places.map((place, index) => item(number, place, index)));
}

function item(number, place, index) {
  const element = make("li");
  element.append(make("button", { textContent: `Page ${number}: ${place.note}`, onclick: () => jump(number, place, index) }));
  return element;
}

function jump(number, { block, note }, index) {
  openMenu(false);
  turnTo(number);
  if (block !== null) link(number, block).text?.scrollIntoView({ block: "center" });
  const box = boxes.querySelector(`[data-place="${index}"]`);
  box.classList.add("linked");
  box.scrollIntoView({ block: "nearest", inline: "nearest" });
  setText(find("#note"), `To review: ${note}.\n${find("#note").textContent}`);
}

on("shown", lay);
on("job", (job) => job === shown && lists.size !== job.numbers.length && lay());
on("page", (job, number) => job === shown && draw(number));
