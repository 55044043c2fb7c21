// Downloading and copying the pages that are finished. Those that the server does not hold are handed back to it first.
import { find, make, notify } from "./dom.js";
import { shown } from "./queue.js";
import { bodyOf, call } from "./server.js";
import { counted } from "./wording.js";

const BATCH_CHARACTERS = 500_000; // within the least that a server can allow for a request
const SAVING_MILLISECONDS = 60_000;

// With how many pages it has, and a function to call once the user has it.
async function fetchAs(job, format) {
  const pages = [...job.pages.values()];
  const content = await job.upload.use(async (path, held) => {
    for (const batch of batches(pages.filter((page) => held.get(page.number) !== page))) {
      const body = JSON.stringify({ sealed: batch.map((page) => page.sealed), password: job.password });
      await call(path, { method: "PUT", body });
      batch.forEach((page) => held.set(page.number, page));
    }
    return bodyOf(await call(`${path}/${format}`));
  });
  const saved = () => (job.isSaved = [...job.pages.values()].every((page, index) => page === pages[index]));
  return { content, count: pages.length, saved };
}

function* batches(pages) {
  let [batch, size] = [[], 0];
  for (const page of pages) {
    if (batch.length && size + page.sealed.length > BATCH_CHARACTERS) {
      yield batch;
      [batch, size] = [[], 0];
    }
    batch.push(page);
    size += page.sealed.length;
  }
  if (batch.length) yield batch;
}

async function download(job, { format, suffix }) {
  notify("Preparing the download…");
  const { content, count, saved } = await fetchAs(job, format).finally(() => notify(""));
  if (!content.size) return notify(format === "csv" ? "These pages have no table" : "That file would be empty");
  const href = URL.createObjectURL(content);
  const name = `${job.name.replace(/\.[^.]*$/, "")}${count < job.numbers.length ? ".partial" : ""}.${suffix}`;
  make("a", { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), SAVING_MILLISECONDS);
  if (!["csv", "xlsx", "raw"].includes(format)) saved(); // those three leave some of the text out
  notify(`Downloaded ${name}, of ${counted(count, "page")}`);
}

async function copy(job) {
  const { content, count, saved } = await fetchAs(job, "md");
  if (!(await toClipboard(await content.text()))) throw new Error("The browser does not allow it. Download it instead.");
  saved();
  notify(`Copied ${counted(count, "page")} as Markdown`);
}

// A page that comes over plain HTTP from another machine has no navigator.clipboard.
async function toClipboard(text) {
  if (navigator.clipboard) return navigator.clipboard.writeText(text).then(() => true, () => false);
  const fill = (event) => {
    event.preventDefault();
    event.clipboardData.setData("text/plain", text);
  };
  addEventListener("copy", fill);
  const copied = document.execCommand("copy");
  removeEventListener("copy", fill);
  return copied;
}

const menu = find("#downloads");

function closeMenu() {
  if (menu.contains(document.activeElement)) menu.querySelector("summary").focus();
  menu.open = false;
}

find("#copy").addEventListener("click", () => {
  const job = shown;
  job.attempt("Not copied.", () => copy(job));
});
addEventListener("click", ({ target }) => {
  const job = shown;
  if (target.dataset?.format) job.attempt("Not downloaded.", () => download(job, target.dataset));
  if (!target.closest?.("#downloads summary")) closeMenu();
});
addEventListener("keydown", ({ key }) => key === "Escape" && closeMenu());
