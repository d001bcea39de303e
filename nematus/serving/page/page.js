// Text enters the page through textContent and title alone, so it is never read as markup.

const MOST_LINES = 20;
const CLOSING = "</s>";
const ENTITIES = { amp: "&", lt: "<", gt: ">", apos: "'", quot: '"' };

const [form, source, error, results, template] = ["form", "#source", "#error", "main", "template"]
  .map((selector) => document.querySelector(selector));
let latest = 0;

async function ask(path, body) {
  const request = body && { method: "POST", body: JSON.stringify(body) };
  const response = await fetch(path, request).catch(() => {
    throw new Error("The server does not answer.");
  });
  const answer = await response.json().catch(() => ({}));
  if (!response.ok) throw new Error(answer.message ?? `The server answered ${response.status}.`);
  return answer;
}

function unescaped(token) {
  return token.replace(/&(?:#(\d{2,3})|(amp|lt|gt|apos|quot));/g, (_, code, name) =>
    code ? String.fromCharCode(code) : ENTITIES[name]);
}

function cell(row, text, scope) {
  const element = row.appendChild(document.createElement(scope ? "th" : "td"));
  element.textContent = text;
  if (scope) element.scope = scope;
  return element;
}

// One list of values for each factor.
function columns(tokens, factors) {
  return factors.map(({ bag }, index) => tokens.map((token) => {
    const value = factors.length > 1 ? token.split("|")[index] : token;
    return unescaped(bag ? value.replaceAll("+", " ") : value);
  }));
}

function showFactors(table, values, factors) {
  factors.forEach(({ name }, index) => {
    const row = table.insertRow();
    cell(row, name.replaceAll("_", " "), "row");
    for (const value of values[index]) cell(row, value).lang = "zh";
  });
}

function showAttention(table, words, tokens, found) {
  const head = table.insertRow(), across = [...words, CLOSING];
  cell(head, "");
  for (const word of across) cell(head, word, "col").lang = "zh";
  [...tokens.map(unescaped), CLOSING].forEach((token, index) => {
    const row = table.insertRow();
    cell(row, token, "row");
    found.word_alignment[index].forEach((weight, column) => {
      const square = cell(row, "");
      square.className = "weight";
      square.style.setProperty("--weight", weight.toFixed(3));
      square.title = `${token} ← ${across[column]}: ${weight.toFixed(2)}`;
    });
    cell(row, `${Math.round(100 * found.word_probabilities[index])}%`).className = "chance";
  });
}

// A character that no font has is drawn just like one that does not exist.
function hasBoxes(text) {
  const canvas = new OffscreenCanvas(24, 24).getContext("2d", { willReadFrequently: true });
  canvas.font = `16px ${getComputedStyle(document.body).fontFamily}`;
  const drawn = (character) => {
    canvas.clearRect(0, 0, 24, 24);
    canvas.fillText(character, 0, 18);
    return canvas.getImageData(0, 0, 24, 24).data.join();
  };
  const box = drawn("\u{10FFFD}");
  return [...new Set(text)].some((character) => character >= "\u2E80" && drawn(character) === box);
}

function article(found, segment, model) {
  const view = template.content.cloneNode(true);
  const values = columns(found.source_tokens ?? segment, model.factors);
  view.querySelector(".translation").textContent =
    model.raw ? found.translation : found.translation.join(" ");
  view.querySelector(".cut-off").hidden = !found.cut_off;
  showFactors(view.querySelector(".factors"), values, model.factors);
  const tokens = found.target_tokens ?? found.translation;
  showAttention(view.querySelector(".attention"), values[0], tokens, found);
  return view;
}

async function translate(text) {
  const lines = text.split("\n").map((line) => line.trim()).filter(Boolean);
  if (lines.length > MOST_LINES) throw new Error(`This page shows up to ${MOST_LINES} lines.`);
  const model = await ask("model");
  const segments = model.raw ? lines : lines.map((line) => line.split(/\s+/));
  const { data } = await ask("translate", {
    segments, normalize: true, return_word_alignment: true, return_word_probabilities: true,
  });
  return data.map((found, index) => article(found, segments[index], model));
}

form.addEventListener("submit", async (event) => {
  event.preventDefault();
  const turn = ++latest;
  results.ariaBusy = "true";
  let articles = [], problem = "";
  try {
    articles = await translate(source.value);
  } catch ({ message }) {
    problem = message;
  }
  if (turn !== latest) return;
  results.replaceChildren(...articles);
  document.querySelector("#font").hidden = !hasBoxes(results.textContent);
  error.textContent = problem;
  results.ariaBusy = "false";
});

source.addEventListener("keydown", (event) => {
  // Enter also chooses a candidate in a Pinyin keyboard; Safari shows that only by the key code.
  if (event.key !== "Enter" || event.shiftKey || event.isComposing || event.keyCode === 229) return;
  event.preventDefault();
  form.requestSubmit();
});

ask("model").then(({ raw }) => {
  if (raw) return;
  document.querySelector("#hint").textContent =
    "This model reads prepared text: type tokens with spaces between them, one sentence a line.";
}, ({ message }) => { error.textContent = message; });
