// What the viewer says. The server's messages name the command line's flags, which here are fields or are absent.

const REWORDINGS = [
  [/ with --password$/, ""],
  [/choose it with --pages/, "convert it again by itself"],
  [/, which --read text does without/, ", and Read can be set to do without"],
  [/raise --max-tokens if you set it, or /, ""],
  [/; try another --dpi/, ""],
  [/raise (--[a-z-]+)/, "start the server with a higher $1"],
  [/--pages\b/, "Pages"],
  [/--languages\b/, "Languages"],
  [/--ocr\b/, "OCR"],
];

export function reworded(message, fileName) {
  const cause = message.startsWith(`${fileName}: `) ? message.slice(fileName.length + 2) : message;
  const text = REWORDINGS.reduce((text, [flag, words]) => text.replace(flag, words), cause);
  return text.replace(/^[a-z]+(?= )/, (word) => word[0].toUpperCase() + word.slice(1)).replace(/(?<=\w)$/, ".");
}

export const counted = (count, noun) => `${count} ${noun}${count === 1 ? "" : "s"}`;

export function progress(job) {
  const [done, wanted] = [job.pages.size, job.numbers.length];
  if (job.state !== "done") {
    const state = { failed: "not finished", stopped: "stopped" }[job.state] ?? `${job.state}…`;
    return wanted ? `${state.replace("…", "")}, ${done} of ${counted(wanted, "page")} done` : state;
  }
  const marked = [...job.pages.values()].filter((page) => page.places.length).length;
  const extent = wanted < job.last ? `only ${done} of its ${job.last} pages chosen and` : counted(done, "page");
  return `${extent} done${marked ? `, ${marked} to look at` : ""}`;
}

export function caption(job, number) {
  const page = job.pages.get(number);
  if (job.rereading.has(number)) return "being read again…";
  if (!page && job.drafts.has(number)) return job.isRunning ? "reading…" : "stopped before its end";
  if (!page) return job.isRunning ? "waiting…" : "not read";
  return page.confidence == null ? page.status : `${page.status}, confidence ${Math.round(100 * page.confidence)}%`;
}
