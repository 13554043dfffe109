"use strict";
const all = (selector, within = document) => [...within.querySelectorAll(selector)];
const one = (selector) => document.querySelector(selector);
const root = document.documentElement;
const search = one("#search");
const RANKS = { all: 0, info: 1, warning: 2, error: 3 };
const rank = (element) => RANKS[element.dataset.severity] ?? 0;
const releases = all(".release").map((element) => ({ element, findings: all(".finding", element), text: null }));
const visible = () => releases.map(({ element }) => element).filter((element) => !element.hidden);
root.classList.add("scripted");

function filter() {
  const words = search.value.toLowerCase().split(/\s+/).filter(Boolean);
  const least = RANKS[one("[name=severity]:checked").value];
  for (const release of releases) {
    const matches = (word) => (release.text ??= release.element.textContent.toLowerCase()).includes(word);
    release.element.hidden = rank(release.element) < least || !words.every(matches);
    for (const finding of release.findings) finding.hidden = rank(finding) < least;
  }
  const left = visible().length;
  one("#shown").textContent = left === releases.length ? "" : `${left} of ${releases.length} shown`;
  one("#nothing").hidden = left > 0 || releases.length === 0;
}

async function copy(button) {
  const code = button.closest(".commands").querySelector("code");
  let done = true;
  try {
    await navigator.clipboard.writeText(code.textContent);
  } catch {
    // Browsers offer the clipboard only to pages that they trust.
    getSelection().selectAllChildren(code);
    done = document.execCommand("copy");
  }
  button.textContent = done ? "Copied" : "Press Ctrl+C";
  setTimeout(() => (button.textContent = "Copy"), 2000);
}

function switchTheme() {
  const current = root.dataset.theme ?? (matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light");
  root.dataset.theme = current === "dark" ? "light" : "dark";
}

function toggleAll() {
  const open = visible().some((element) => !element.open);
  for (const element of visible()) element.open = open;
}

function step(by) {
  const shown = visible();
  const at = shown.indexOf(document.activeElement.closest(".release"));
  shown[Math.max(0, at + by)]?.querySelector("summary").focus();
}

function reveal(id) {
  const target = document.getElementById(id);
  for (let inside = target; inside; inside = inside.parentElement) {
    inside.hidden = false;
    if (inside.tagName === "DETAILS") inside.open = true;
  }
  target?.scrollIntoView();
}

search.addEventListener("input", filter);
one("#severity").addEventListener("change", filter);
one("#theme").addEventListener("click", switchTheme);
one("#expand").addEventListener("click", toggleAll);
document.addEventListener("click", ({ target }) => target.matches(".copy") && copy(target));
addEventListener("hashchange", () => reveal(location.hash.slice(1)));
document.addEventListener("keydown", (event) => {
  if (event.ctrlKey || event.metaKey || event.altKey) return;
  const whileTyping = { Escape: () => ((search.value = ""), filter(), search.blur()), Enter: () => step(1) };
  const otherwise = { "/": () => search.focus(), j: () => step(1), k: () => step(-1), e: toggleAll, t: switchTheme };
  const action = (event.target === search ? whileTyping : otherwise)[event.key];
  if (!action) return;
  event.preventDefault();
  action();
});

// Paper cannot be clicked, so all that has a finding is unfolded for it.
let unfolded = [];
addEventListener("beforeprint", () => {
  unfolded = visible().filter(rank).flatMap((element) => [element, ...all("details", element)]).filter((part) => !part.open);
  for (const part of unfolded) part.open = true;
});
addEventListener("afterprint", () => unfolded.forEach((part) => (part.open = false)));

if (location.hash) reveal(location.hash.slice(1));
