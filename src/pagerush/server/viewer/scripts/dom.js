// Small helpers for the page's elements.

export const find = (selector) => document.querySelector(selector);

export const make = (tag, properties) => Object.assign(document.createElement(tag), properties);

export const fromTemplate = (selector) => find(selector).content.firstElementChild.cloneNode(true);

// Writing the same text again would end a selection in it, and have a screen reader say it twice.
export function setText(element, text) {
  if (element.textContent !== text) element.textContent = text;
}

const NOTICE_MILLISECONDS = 4000;
let noticeTimer;

export function notify(text) {
  find("#notice").textContent = text;
  clearTimeout(noticeTimer);
  noticeTimer = setTimeout(() => (find("#notice").textContent = ""), NOTICE_MILLISECONDS);
}

// On a phone, the side panel covers the page.
export function openMenu(open) {
  find("#menu").setAttribute("aria-expanded", open);
}
