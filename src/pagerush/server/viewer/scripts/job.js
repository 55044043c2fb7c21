// One conversion of one file. Whatever has been read stays here, whatever becomes of the server.
import { tell } from "./changes.js";
import { call, events } from "./server.js";
import { reworded } from "./wording.js";

export class Job {
  state = "queued"; // then sending, waiting, reading, and done, stopped or failed
  problem = null; // its `message`, what it `needs`, and how to `retry`
  numbers = []; // of the pages that are wanted
  last = 0; // the file's last page
  pages = new Map(); // those that are finished, by number, as are the next three
  drafts = new Map();
  pictures = new Map();
  others = new Map(); // for a page that has been read again, the reading that is not shown
  rereading = new Set();
  isSaved = true;
  password = null;
  #requests = new Set();

  constructor(name, upload, options) {
    Object.assign(this, { name, upload, options });
  }

  get isRunning() {
    return ["queued", "sending", "waiting", "reading"].includes(this.state);
  }

  get isBusy() {
    return this.isRunning || this.rereading.size > 0;
  }

  page(number) {
    return this.pages.get(number) ?? this.drafts.get(number);
  }

  // Reads the pages that are missing.
  async run() {
    const missing = this.numbers.filter((number) => !this.pages.has(number));
    this.#become("sending");
    try {
      const isWhole = this.numbers.length && !missing.length;
      if (!isWhole) await this.#read(missing.length ? { pages: missing.join() } : {}, true);
      this.#become("done");
    } catch (error) {
      if (error.name === "AbortError") return;
      this.report(error, () => this.resume());
      this.#become("failed");
    }
  }

  resume() {
    this.problem = null;
    this.#become("queued");
  }

  stop() {
    this.#requests.forEach((request) => request.abort());
    if (this.isRunning) this.#become("stopped");
  }

  async reread(number) {
    this.rereading.add(number);
    this.#changed(number);
    await this.attempt(`Page ${number} was not read again.`, () => this.#read({ pages: `${number}`, read: "model" }));
    this.rereading.delete(number);
    this.#changed(number);
  }

  swap(number) {
    const shown = this.pages.get(number);
    this.pages.set(number, this.others.get(number));
    this.others.set(number, shown);
    this.isSaved = false;
    this.#changed(number);
  }

  // For anything but the conversion itself. A success withdraws the last failure of that kind.
  async attempt(failure, action) {
    try {
      await action();
      if (this.problem?.isPassing) this.problem = null;
    } catch (error) {
      if (error.name !== "AbortError") this.report(error, () => this.attempt(failure, action), failure);
    }
    tell("job", this);
  }

  report(error, retry, failure = "") {
    const message = `${failure} ${reworded(error.message, this.name)}`.trim();
    this.problem = { message, needs: error.needs, retry, isPassing: Boolean(failure) };
  }

  async #read(choices, isWholeRun = false) {
    const request = new AbortController();
    const { signal } = request;
    const body = JSON.stringify({ ...this.options, password: this.password, ...choices });
    this.#requests.add(request);
    const follow = async (path, held) => {
      signal.throwIfAborted();
      if (isWholeRun) this.#become("waiting");
      const read = [];
      for await (const event of events(await call(path, { method: "POST", body, signal }))) {
        signal.throwIfAborted();
        if (event.numbers && isWholeRun) this.#begin(event);
        if (event.number) this.#take(event);
        if (event.status) read.push(this.pages.get(event.number));
        if (event.finished && !event.forgotten) read.forEach((page) => held.set(page.number, page));
      }
    };
    await this.upload.use(follow, signal).finally(() => this.#requests.delete(request));
  }

  #begin({ numbers, last }) {
    if (!this.numbers.length) Object.assign(this, { numbers, last });
    this.#become("reading");
  }

  #take({ image, ...page }) {
    const { number } = page;
    if (image) this.pictures.set(number, jpeg(image));
    if (page.status) {
      if (this.pages.has(number)) this.others.set(number, this.pages.get(number));
      this.pages.set(number, page);
      this.drafts.delete(number);
      this.isSaved = false;
    } else if (!this.pages.has(number)) this.drafts.set(number, page);
    this.#changed(number);
  }

  #become(state) {
    this.state = state;
    tell("job", this);
  }

  #changed(number) {
    tell("page", this, number);
    tell("job", this);
  }
}

// A browser can keep a Blob on disk, which a book's pictures need.
function jpeg(dataUrl) {
  const text = atob(dataUrl.slice(dataUrl.indexOf(",") + 1));
  const bytes = new Uint8Array(text.length);
  for (let index = 0; index < text.length; index++) bytes[index] = text.charCodeAt(index);
  return new Blob([bytes], { type: "image/jpeg" });
}
