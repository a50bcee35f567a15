const form = document.getElementById("filters");
const rows = [...document.querySelectorAll("article")];
const openAtFirst = new Set(document.querySelectorAll("details[open]"));
const texts = new Map();
const FEW = 10; // a fold of identical edits opens when a filter leaves no more rows than this

// A row's text before and after its edit, so that a search finds a phrase of either.
function textOf(row) {
  if (!texts.has(row)) {
    const without = (tag) => {
      const copy = row.cloneNode(true);
      copy.querySelectorAll(`${tag}, dt, summary, .place`).forEach((element) => element.remove());
      copy.querySelectorAll("dd").forEach((element) => element.append("\n"));
      return copy.textContent;
    };
    texts.set(row, (without("ins") + without("del")).toLowerCase());
  }
  return texts.get(row);
}

function filter() {
  const chosen = [...form.querySelectorAll("select")].filter((select) => select.value);
  const sought = form.elements.search.value.trim().toLowerCase();
  let shown = 0;
  for (const row of rows) {
    const fits = chosen.every((select) => row.dataset[select.name].split(" ").includes(select.value));
    row.hidden = !(fits && (!sought || textOf(row).includes(sought)));
    shown += !row.hidden;
  }
  for (const holder of document.querySelectorAll(".section, .same")) {
    const left = holder.querySelectorAll("article:not([hidden])").length;
    holder.hidden = !left;
    holder.querySelector(".tally").textContent = left.toLocaleString("en");
    const isFiltered = shown < rows.length;
    holder.open = openAtFirst.has(holder) || (isFiltered && (left <= FEW || holder.matches(".section")));
  }
  const total = `${rows.length.toLocaleString("en")} ${rows.length === 1 ? "row" : "rows"}`;
  form.elements.count.value = shown < rows.length ? `${shown.toLocaleString("en")} of ${total}` : total;
  document.getElementById("none").hidden = shown > 0 || !rows.length;
}

form.addEventListener("input", filter);
form.addEventListener("submit", (event) => event.preventDefault());
form.hidden = !rows.length;
filter();
