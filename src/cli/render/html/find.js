// Search, the severity filter and links. The address holds all three, so that it can be sent to someone.
const search = one("#search");
const RANKS = { all: 0, info: 1, warning: 2, error: 3 };
const rank = (element) => RANKS[element.dataset.severity] ?? 0;
const findings = all(".finding");
const cards = all(".release").map((element) => ({ element, name: element.querySelector(".name").textContent.toLowerCase() }));
let order = cards;

// Less what every release has: scripts, controls and headings.
function textOf(node) {
  if (node.nodeType === Node.TEXT_NODE) return node.data;
  if (node.matches(".commands, .link, .legend, .choose, h3")) return " ";
  return [...node.childNodes].map(textOf).join("");
}

// Lower is better; undefined for no match.
function fit(card, words) {
  const has = (text) => words.every((word) => text.includes(word));
  if (words.length === 1 && (card.name === words[0] || card.name.split(/[/ ]/)[1] === words[0])) return 0;
  if (has(card.name)) return 1;
  if (has((card.text ??= textOf(card.element).toLowerCase()))) return 2;
}

function filter() {
  const query = search.value.trim();
  const severity = one("[name=severity]:checked").value;
  const words = query.toLowerCase().split(/\s+/).filter(Boolean);
  for (const card of cards) {
    card.fit = rank(card.element) < RANKS[severity] ? undefined : fit(card, words);
    card.element.hidden = card.fit === undefined;
  }
  for (const finding of findings) finding.hidden = rank(finding) < RANKS[severity];
  const sorted = [...cards].sort((a, b) => (a.fit ?? 2) - (b.fit ?? 2));
  if (sorted.some((card, at) => card !== order[at])) one("#cards").append(...sorted.map((card) => card.element));
  order = sorted;
  tellOfFilter(query, severity);
  remember(query, severity);
}

function tellOfFilter(query, severity) {
  const releases = cards.filter(({ element }) => element.id !== "outside");
  const part = (elements, noun) => `${elements.filter((element) => !element.closest("[hidden]")).length} of ${elements.length} ${noun}${elements.length === 1 ? "" : "s"}`;
  const criteria = [query && `the search "${query}"`, { warning: "warnings and errors only", error: "errors only" }[severity]].filter(Boolean);
  one("#filtered").hidden = criteria.length === 0;
  one("#filtered span").textContent =
    `It shows ${part(releases.map(({ element }) => element), "release")} and ${part(findings, "finding")}: ${criteria.join(", ")}.`;
}

function remember(query, severity) {
  const address = new URL(location);
  for (const [key, value] of [["search", query], ["severity", severity === "all" ? "" : severity]]) {
    if (value) address.searchParams.set(key, value);
    else address.searchParams.delete(key);
  }
  if (linked()?.closest("[hidden]")) address.hash = "";
  try {
    history.replaceState(null, "", address);
  } catch {
    // A page in a preview pane may not change its address.
  }
}

function setFilter(query, severity) {
  search.value = query;
  one(`[name=severity][value=${Object.hasOwn(RANKS, severity) && severity !== "info" ? severity : "all"}]`).checked = true;
  filter();
}

const linked = (hash = location.hash) => document.getElementById(hash.slice(1));

// What a link names is shown, whatever was closed or filtered out.
function reveal(target) {
  if (!target) return;
  if (target.closest("[hidden]")) setFilter("", "all");
  for (let inside = target.closest("details"); inside; inside = inside.parentElement.closest("details")) inside.open = true;
  if (location.hash !== `#${target.id}`) location.replace(`#${target.id}`);
  target.scrollIntoView();
}

search.addEventListener("input", filter);
one("#severity").addEventListener("change", filter);
one("#clear").addEventListener("click", () => setFilter("", "all"));
addEventListener("hashchange", () => reveal(linked()));
// A second click on the same link changes no address.
document.addEventListener("click", ({ target }) => target.hash && target.hash === location.hash && reveal(linked()));

const asked = new URLSearchParams(location.search);
const first = linked();
if (asked.has("search") || asked.has("severity")) setFilter(asked.get("search") ?? "", asked.get("severity"));
reveal(first);
