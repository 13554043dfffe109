"use strict";
const all = (selector, within = document) => [...within.querySelectorAll(selector)];
const one = (selector) => document.querySelector(selector);
const root = document.documentElement;
const shownCards = () => all(".release:not([hidden])");
root.classList.add("scripted");

// A large report has much of it, and most readers need none.
let parsed;
const data = () => (parsed ??= JSON.parse(one("#data").textContent));

async function copy(text) {
  try {
    await navigator.clipboard.writeText(text);
    return true;
  } catch {
    // Browsers offer the clipboard only to pages that they trust.
    const fill = (event) => (event.clipboardData.setData("text/plain", text), event.preventDefault());
    document.addEventListener("copy", fill);
    const done = document.execCommand("copy");
    document.removeEventListener("copy", fill);
    return done;
  }
}

// The control keeps its size, so that nothing moves under the pointer.
function confirmOn(control, words) {
  control.dataset.said = words;
  setTimeout(() => delete control.dataset.said, 2000);
}

async function copyCommands(button) {
  const code = button.closest(".commands").querySelector("pre code");
  if (await copy(code.textContent)) return confirmOn(button, "Copied");
  code.closest("details")?.setAttribute("open", "");
  getSelection().selectAllChildren(code);
  confirmOn(button, "Press Ctrl+C");
}

async function copyLink(link) {
  if (await copy(link.href)) confirmOn(link, "Link copied");
}

function download({ dataset: { name, finding, rank } }) {
  const text = data().scripts[finding][rank].map(([first, last]) => data().lines.slice(first, last + 1).join("\n") + "\n");
  const href = URL.createObjectURL(new Blob(text, { type: "application/x-sh" }));
  Object.assign(document.createElement("a"), { href, download: name }).click();
}

function switchTheme() {
  const current = root.dataset.theme ?? (matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light");
  root.dataset.theme = current === "dark" ? "light" : "dark";
}

function toggleAll() {
  const open = shownCards().some((card) => !card.open);
  for (const card of shownCards()) card.open = open;
}

function step(by) {
  const shown = shownCards();
  const at = shown.indexOf(document.activeElement.closest(".release"));
  shown[Math.max(0, at + by)]?.querySelector("summary").focus();
}

document.addEventListener("click", ({ target }) => {
  const actions = { ".copy": copyCommands, ".download": download, ".link": copyLink, "#theme": switchTheme, "#expand": toggleAll };
  for (const [selector, action] of Object.entries(actions)) if (target.matches(selector)) action(target);
});

document.addEventListener("keydown", (event) => {
  if (event.ctrlKey || event.metaKey || event.altKey || event.target.matches("select")) return;
  const whileTyping = { Escape: () => ((search.value = ""), filter(), search.blur()), Enter: () => step(1) };
  const otherwise = { "/": () => search.focus(), j: () => step(1), k: () => step(-1), e: toggleAll, t: switchTheme };
  const action = (event.target === search ? whileTyping : otherwise)[event.key];
  if (!action) return;
  event.preventDefault();
  action();
});

// Paper cannot be clicked, so all is opened for it, but for long scripts, which nobody could run from there.
let opened = [];
addEventListener("beforeprint", () => {
  opened = opened.concat(all("details:not([open], .script)"));
  for (const part of opened) part.open = true;
});
addEventListener("afterprint", () => opened.splice(0).forEach((part) => (part.open = false)));
