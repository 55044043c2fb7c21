// How the modules hear of each other's changes.
//   job (job)              its state or its problem
//   page (job, number)     a page's text, picture or state
//   shown (job)            another job is on screen, or none

const listeners = { job: [], page: [], shown: [] };

export const on = (change, listener) => listeners[change].push(listener);

export const tell = (change, ...details) => listeners[change].forEach((listener) => listener(...details));
