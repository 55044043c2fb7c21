// Shows each page beside its text, and links a box with its block.
// Only `html` is ever parsed, and the server has escaped it. Everything else is set as text.

const list = document.querySelector("#pages");

export function clearPages() {
  list.replaceChildren();
}

// A page comes many times as it grows. The last has a status.
export function showPage(page) {
  const section = sectionFor(page.number);
  const part = (selector) => section.querySelector(selector);
  if (page.image) Object.assign(part("img"), { src: page.image, alt: `Page ${page.number}`, hidden: false });
  const confidence = page.confidence == null ? "" : `, confidence ${Math.round(100 * page.confidence)}%`;
  part(".caption").textContent = `Page ${page.number}: ${page.status ?? "reading…"}${confidence}`;
  Object.assign(part(".problem"), { textContent: page.problem ?? "", hidden: !page.problem });
  part(".concerns").replaceChildren(...items(page.concerns ?? []));
  part("details").hidden = !page.skipped.length;
  part("details ul").replaceChildren(...items(page.skipped));
  section.ariaBusy = String(!page.status);

  const focused = part(".text :focus")?.dataset.block;
  part(".text").innerHTML = page.html;
  part(".boxes").replaceChildren(...page.boxes.flatMap((box, index) => (box ? [boxAt(box, index, page.size)] : [])));
  blocksOf(section).forEach((block, index) => (block.tabIndex = index ? -1 : 0));
  if (focused) part(`.text [data-block="${focused}"]`)?.focus({ preventScroll: true });
}

function sectionFor(number) {
  const next = [...list.children].find((section) => Number(section.dataset.number) >= number);
  if (Number(next?.dataset.number) === number) return next;
  const section = document.querySelector("#page").content.firstElementChild.cloneNode(true);
  section.dataset.number = number;
  return list.insertBefore(section, next ?? null);
}

function items(texts) {
  return texts.map((textContent) => Object.assign(document.createElement("li"), { textContent }));
}

function boxAt([left, top, right, bottom], index, [width, height]) {
  const box = document.createElement("div");
  const shares = [top / height, 1 - right / width, 1 - bottom / height, left / width];
  box.style.inset = shares.map((share) => `${100 * share}%`).join(" ");
  box.dataset.block = index;
  return box;
}

function blocksOf(element) {
  return [...element.querySelectorAll(".text [data-block]")];
}

// The box and the text of the block that this element lies in.
function pair(element) {
  const block = element.closest("[data-block]");
  return block ? [...block.closest(".page").querySelectorAll(`[data-block="${block.dataset.block}"]`)] : [];
}

function link(elements) {
  list.querySelectorAll(".linked").forEach((element) => element.classList.remove("linked"));
  elements.forEach((element) => element.classList.add("linked"));
}

list.addEventListener("mouseover", (event) => link(pair(event.target)));
list.addEventListener("mouseleave", () => link([]));
list.addEventListener("focusin", (event) => link(pair(event.target)));
list.addEventListener("click", (event) => {
  if (event.target.closest(".boxes")) pair(event.target).at(-1)?.focus();
});
list.addEventListener("keydown", (event) => {
  const blocks = blocksOf(list);
  const index = blocks.indexOf(event.target);
  const next = index >= 0 && blocks[index + { ArrowDown: 1, ArrowUp: -1 }[event.key]];
  if (next) {
    event.preventDefault();
    next.focus();
  }
});
