// Any two revisions, laid out as comparison.rs and sides.rs lay out the two that the page comes with.
// A text is the numbers of its lines. All that comes from the dump goes into text nodes.
const CONTEXT_LINES = 2;
const MOST_UNFOLDED = 12;
const LONGEST_WORD = 20;
const MOST_CELLS = 16e6;

function element(tag, className, ...children) {
  const made = Object.assign(document.createElement(tag), { className });
  for (const child of children.flat()) made.append(child);
  return made;
}

// Runs of lines that are the same or changed, by the longest common subsequence.
function runsOf(old, now) {
  let [start, end] = [0, 0];
  const shorter = Math.min(old.length, now.length);
  while (start < shorter && old[start] === now[start]) start++;
  while (end < shorter - start && old.at(-1 - end) === now.at(-1 - end)) end++;
  const [a, b] = [old, now].map((lines) => lines.slice(start, lines.length - end));
  // Texts too long to align still differ truly, as one removal and one addition.
  const aligns = a.length * b.length <= MOST_CELLS;
  const shared = aligns ? Array.from({ length: a.length + 1 }, () => new Uint16Array(b.length + 1)) : [];
  for (let i = a.length - 1; aligns && i >= 0; i--) {
    for (let j = b.length - 1; j >= 0; j--) {
      shared[i][j] = a[i] === b[j] ? shared[i + 1][j + 1] + 1 : Math.max(shared[i + 1][j], shared[i][j + 1]);
    }
  }
  const runs = [];
  const add = (kind, side, line) => {
    if (runs.at(-1)?.kind !== kind) runs.push({ kind, sides: [[], []] });
    runs.at(-1).sides[side].push(line);
  };
  const keep = (line) => [0, 1].forEach((side) => add("same", side, line));
  old.slice(0, start).forEach(keep);
  for (let i = 0, j = 0; i < a.length || j < b.length; ) {
    if (a[i] === b[j]) keep(a[i++]), j++;
    else if (j === b.length || (i < a.length && (!aligns || shared[i + 1][j] >= shared[i][j + 1]))) add("changed", 0, a[i++]);
    else add("changed", 1, b[j++]);
  }
  old.slice(old.length - end).forEach(keep);
  return runs;
}

// Of the lines that are the same, only those next to a change.
function nearChanges(run, at, runs) {
  if (run.kind === "changed") return [run];
  const lines = run.sides[0];
  const [head, tail] = [at > 0, at < runs.length - 1].map((isNear) => (isNear ? CONTEXT_LINES : 0));
  if (lines.length <= head + tail) return [run];
  const same = (part) => ({ kind: "same", sides: [part, part] });
  const parts = [head && same(lines.slice(0, head)), head && tail && { kind: "skipped", sides: [[], []] }, tail && same(lines.slice(-tail))];
  return parts.filter(Boolean);
}

function line(own, opposite) {
  const [a, b] = [own, opposite].map((number) => [...data().lines[number]]);
  if (own === opposite) return element("p", "", a.join(""));
  let [start, end] = [0, 0];
  while (start < a.length && a[start] === b[start]) start++;
  while (end < Math.min(a.length, b.length) - start && a.at(-1 - end) === b.at(-1 - end)) end++;
  const [head, tail] = [a.slice(0, start).join(""), a.slice(a.length - end).join("")];
  const [left, right] = [head.slice(-LONGEST_WORD).match(/[a-z\d]*$/i)[0], tail.slice(0, LONGEST_WORD).match(/^[a-z\d]*/i)[0]];
  const marked = left + a.slice(start, a.length - end).join("") + right;
  return element("p", "", head.slice(0, head.length - left.length), marked && element("mark", "", marked), tail.slice(right.length));
}

function change({ name, old, now }, labels, place) {
  const SIDES = ["removed", "added"];
  const runs = runsOf(old.lines, now.lines).flatMap(nearChanges).map(({ kind, sides }) => {
    const opposite = (side) => sides[sides[0].length === sides[1].length ? 1 - side : side];
    const column = (lines, side) => element("div", SIDES[side], lines.map((own, at) => line(own, opposite(side)[at])));
    return element("div", kind, sides.map(column));
  });
  const note = !old.lines.length ? "added" : !now.lines.length ? "removed" : !runs.length ? "a masked value changed" : "";
  const heading = element("div", "labels", element("span", SIDES[0], labels[0]), " ", element("span", SIDES[1], labels[1]));
  const summary = element("summary", "", element("b", "", name), " ", element("span", "soft", note));
  const made = element("details", "difference", summary, runs.length ? element("div", "sides", heading, runs) : "");
  made.open = !note && place < MOST_UNFOLDED;
  return made;
}

function compare(section) {
  const chosen = all("select", section);
  const labels = chosen.map((select) => `revision ${select.value}`);
  const [changed, relabelled, unseen] = [[], [], []];
  for (const { name, versions, byRevision } of data().subjects[section.closest(".release").id]) {
    const [old, now] = chosen.map((select) => versions[byRevision[select.selectedIndex]]);
    if (old === now) continue;
    if (!old || !now) unseen.push(name);
    else (old.substance === now.substance ? relabelled : changed).push({ name, old, now });
  }
  const changes = (group) => group.map((subject, place) => change(subject, labels, place));
  const parts = changes(changed);
  if (relabelled.length) {
    const title = `Only labels with the version changed in ${relabelled.length} object${relabelled.length === 1 ? "" : "s"}`;
    parts.push(element("details", "more", element("summary", "", title), changes(relabelled)));
  }
  if (unseen.length) parts.push(element("p", "", `Not compared, because the dump does not show both sides: ${unseen.join(", ")}.`));
  if (!parts.length) parts.push(element("p", "", `No difference between ${labels[0]} and ${labels[1]}.`));
  section.querySelector(".comparison").replaceWith(element("div", "comparison", parts));
}

document.addEventListener("change", ({ target }) => target.matches(".choose select") && compare(target.closest(".revisions")));
