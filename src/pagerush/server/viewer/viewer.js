// Sends a file to the server, follows its conversion, and fetches the downloads.
import { clearPages, showPage } from "./pages.js";

const find = (selector) => document.querySelector(selector);
const form = find("#options");
let file = null;
let uploadId = null;
let running = null; // the AbortController of the conversion in progress

async function call(path, options = {}) {
  const key = form.elements.key.value;
  const response = await fetch(path, { ...options, headers: key ? { Authorization: `Bearer ${key}` } : {} });
  if (response.ok) return response;
  if (response.status === 401) {
    ask("key");
    throw new Error("This server needs its API key. Type it, and press Enter.");
  }
  const reply = await response.json().catch(() => null);
  throw new Error(reply?.error?.message ?? `The server answered with status ${response.status}.`);
}

async function* events(response) {
  const reader = response.body.pipeThrough(new TextDecoderStream()).getReader();
  let rest = "";
  for (let chunk = await reader.read(); !chunk.done; chunk = await reader.read()) {
    const lines = (rest + chunk.value).split("\n\n");
    rest = lines.pop();
    yield* lines.filter((line) => line.startsWith("data: {")).map((line) => JSON.parse(line.slice("data: ".length)));
  }
}

function ask(name) {
  form.elements[name].closest("label").hidden = false;
  form.elements[name].focus();
}

function say(status, error = "") {
  find("#status").textContent = `${file.name}: ${status}`;
  Object.assign(find("#error"), { textContent: error, hidden: !error });
}

function forgetUpload() {
  if (uploadId) call(`v1/files/${uploadId}`, { method: "DELETE", keepalive: true }).catch(() => {});
  uploadId = null;
}

async function convert(chosen) {
  running?.abort();
  const controller = (running = new AbortController());
  file = chosen;
  forgetUpload();
  clearPages();
  find("#welcome").hidden = find("#downloads").hidden = true;
  find("#again").hidden = find("#stop").hidden = false;
  say("sending…");
  try {
    await follow(controller.signal);
  } catch (error) {
    if (running !== controller) return;
    if (controller.signal.aborted) return say("stopped");
    const locked = error.message.endsWith("with --password");
    if (locked) ask("password");
    say("not finished", locked ? "This PDF needs its password. Type it, and press Enter." : error.message);
  } finally {
    if (running === controller) find("#stop").hidden = true;
  }
}

async function follow(signal) {
  const upload = new FormData();
  upload.append("file", file);
  uploadId = (await (await call("v1/files", { method: "POST", body: upload, signal })).json()).id;
  say("waiting…");
  const names = ["pages", "read", "ocr", "languages", "rotate", "password"];
  const body = JSON.stringify(Object.fromEntries(names.map((name) => [name, form.elements[name].value || null])));
  let [count, done, flagged] = [0, 0, 0];
  for await (const event of events(await call(`viewer/files/${uploadId}`, { method: "POST", body, signal }))) {
    if (event.error) throw new Error(event.error.message);
    if (event.finished) {
      find("#downloads").hidden = false;
      return say(`${count} page${count > 1 ? "s" : ""} done${flagged ? `, ${flagged} to look at` : ""}`);
    }
    if (event.number) showPage(event);
    if (event.count || event.status) {
      count ||= event.count;
      done += Boolean(event.status);
      flagged += Boolean(event.problem || event.concerns?.length);
      say(`reading, ${done} of ${count} done…`);
    }
  }
  throw new Error("The connection ended early. Convert it again.");
}

async function download({ format, suffix = format }) {
  const content = await (await call(`viewer/files/${uploadId}/${format}`)).blob();
  const href = URL.createObjectURL(content);
  const stem = file.name.replace(/\.[^.]*$/, "") + (format === "pdf" ? ".ocr" : "");
  Object.assign(document.createElement("a"), { href, download: `${stem}.${suffix}` }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

find("#choose").addEventListener("click", () => find("#file").click());
find("#file").addEventListener("change", ({ target }) => {
  if (target.files.length) convert(target.files[0]);
  target.value = ""; // so that the same file can be chosen again
});
find("#stop").addEventListener("click", () => running.abort());
find("#downloads").addEventListener("click", ({ target }) => {
  if (target.dataset.format) download(target.dataset).catch((error) => say("not downloaded", error.message));
});
form.addEventListener("submit", (event) => {
  event.preventDefault();
  if (file) convert(file);
});
for (const name of ["dragover", "dragleave", "drop"]) {
  addEventListener(name, (event) => {
    if (!event.dataTransfer.types.includes("Files")) return;
    event.preventDefault();
    document.body.classList.toggle("dropping", name === "dragover");
    if (name === "drop" && event.dataTransfer.files.length) convert(event.dataTransfer.files[0]);
  });
}
addEventListener("pagehide", forgetUpload);
