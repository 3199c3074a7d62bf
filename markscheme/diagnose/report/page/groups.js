
const groups = JSON.parse(byId("group-data").textContent);
const PAGE = 25;
const TAGS = {
  inverted: ["inverted", "wrong outranks right"],
  shaping: ["shaping", "shaping alone"],
  flat: ["quiet", "flat"],
  dropped: ["quiet", "dropped"],
  error: ["error", "error"],
  "verdict changed": ["changed", "verdict changed"],
  "ranking changed": ["changed", "ranking changed"],
};
let matching = [];

const verdict = (marks) => (marks.status !== "ok" ? marks.status : { true: "correct", false: "wrong" }[marks.correct]);
const tag = (className, text) => make("span", `tag ${className}`, text);

// Control and direction characters are spelled out, so that they can't hide or reorder what is shown.
const visible = (text) =>
  text.replace(/[\0-\x08\x0b\x0c\x0e-\x1f\x7f\u202a-\u202e\u2066-\u2069]/g, (c) => `\\u${c.charCodeAt(0).toString(16).padStart(4, "0")}`);

// The end of the prompt, less the usual chat templates' marks, is nearly always the question.
function question(prompt) {
  const turns = prompt.split(/<[|｜][^<>]{1,30}[|｜]>|<\/?think>|<(?:start|end)_of_turn>|\[\/?INST\]/);
  const texts = turns.map((turn) => turn.replace(/^(system|user|assistant|model)(\n|$)/, "").trim());
  return (texts.findLast(Boolean) ?? "").slice(0, 300);
}

function statuses(group) {
  const own = (sample) => [verdict(sample), sample.truncated && "truncated", ...sample.terms.map((term) => term[3])];
  return (group.statuses ??= new Set([...group.labels, ...group.samples.flatMap(own)]));
}

function searchable(group) {
  const own = (sample) => [sample.text, ...(sample.turns ?? []).map((turn) => turn[2]), sample.extracted, ...sample.terms.map((term) => term[4])];
  return (group.searchable ??= [group.id, group.prompt, ...group.row.flat(), ...group.samples.flatMap(own)].join("\n").toLowerCase());
}

function marksLine(marks, ...more) {
  const word = verdict(marks);
  return make("div", "marks", word ? tag(word, word) : null, make("b", "", `reward ${number(marks.reward)}`), ...more);
}

function reasons(marks) {
  const lines = marks.terms.map(([name, value, weight, status, reason]) => {
    const worth = value === null ? "" : ` ${number(value)}${weight === 1 ? "" : ` × ${number(weight)}`}`;
    const state = status === "ok" ? null : make("span", status, ` ${status}`);
    return make("div", "quiet", make("b", "", name), worth, state, reason ? ` · ${visible(reason)}` : null);
  });
  if (marks.extracted === null) return lines;
  return [make("div", "quiet", make("b", "", "extracted "), make("code", "", visible(marks.extracted))), ...lines];
}

function replyView(sample) {
  if (!sample.turns) return [make("pre", "", visible(sample.text))];
  return sample.turns.map(([kind, heading, text]) => make("div", `turn ${kind}`, make("b", "quiet", visible(heading)), make("pre", "", visible(text))));
}

function sampleView(sample) {
  const gain = sample.advantage;
  const head = marksLine(
    sample,
    gain === null ? null : make("span", gain > 0 ? "gain" : gain < 0 ? "loss" : "quiet", `advantage ${gain > 0 ? "+" : ""}${gain.toFixed(2)}`),
    sample.tokens === null ? null : make("span", "quiet", `${sample.tokens} tokens`),
    sample.truncated && tag("truncated", "truncated"),
  );
  const again = sample.again && make("div", "again", marksLine(sample.again, make("span", "quiet", "under the other suite")), ...reasons(sample.again));
  return make("div", "part sample", head, ...replyView(sample), ...reasons(sample), again ?? null);
}

function groupView(group) {
  const judged = group.samples.filter((sample) => sample.correct !== null);
  const summary = make(
    "summary",
    "",
    make("span", "quiet", group.step !== null ? `step ${group.step}` : group.id !== null ? `group ${group.id}` : ""),
    make("span", "question", visible(question(group.prompt) || group.samples[0].text.slice(0, 300))),
    ...group.labels.filter((label) => label in TAGS).map((label) => tag(...TAGS[label])),
    judged.length ? make("span", "quiet", `${judged.filter((sample) => sample.correct).length}/${group.samples.length} right`) : null,
  );
  const view = make("details", "group", summary);
  function fill() {
    const prompt = make("pre", "prompt", visible(group.prompt));
    const row = group.row.map(([name, value]) => make("div", "quiet", make("b", "", `${name} `), visible(value)));
    const cut = group.size > group.samples.length && make("p", "quiet", `The best and worst ${group.samples.length} of ${group.size} completions.`);
    view.append(make("div", "part", make("b", "", "Prompt"), prompt, ...row, cut), ...group.samples.map(sampleView));
    prompt.scrollTop = prompt.scrollHeight;
  }
  view.addEventListener("toggle", fill, { once: true });
  return view;
}

function showMore() {
  const shown = byId("list").childElementCount;
  byId("list").append(...matching.slice(shown, shown + PAGE).map(groupView));
  byId("more").hidden = shown + PAGE >= matching.length;
}

function filter() {
  const [from, to, status, text] = ["from", "to", "status", "text"].map((id) => byId(id).value);
  matching = groups.filter(
    (group) =>
      (!from || group.step >= Number(from)) &&
      (!to || group.step <= Number(to)) &&
      (!status || statuses(group).has(status)) &&
      (!text || searchable(group).includes(text.toLowerCase())),
  );
  byId("matches").textContent = `${matching.length} of ${groups.length} groups match.`;
  byId("list").replaceChildren();
  showMore();
  if (matching.length) byId("list").firstChild.open = true;
}

function setFilters(values) {
  for (const id of ["from", "to", "status", "text"]) byId(id).value = values[id] ?? "";
  filter();
}

function showStep(step) {
  setFilters({ from: step, to: step });
  byId("groups").scrollIntoView();
}

byId("filters").addEventListener("input", filter);
byId("more").addEventListener("click", showMore);
for (const link of document.querySelectorAll("[data-filter]")) {
  link.addEventListener("click", () => setFilters({ status: link.dataset.filter }));
}
filter();
