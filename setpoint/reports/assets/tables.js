"use strict";

const TEXT_ORDER = new Intl.Collator(undefined, { numeric: true });

function sortBy(header) {
  const body = header.closest("table").tBodies[0];
  const direction = header.ariaSort === "ascending" ? -1 : 1;
  for (const other of header.parentElement.cells) other.ariaSort = null;
  header.ariaSort = direction > 0 ? "ascending" : "descending";
  const keyed = [...body.rows].map((row) => {
    const text = row.cells[header.cellIndex].textContent;
    return { row, text, number: parseFloat(text.replace(/^[^\d-]+/, "")) };
  });
  const numeric = header.classList.contains("n");
  // Blanks go last whichever way the rest runs.
  keyed.sort((a, b) => !a.text - !b.text || direction * (numeric ? a.number - b.number : TEXT_ORDER.compare(a.text, b.text)));
  body.replaceChildren();
  for (const { row } of keyed) body.append(row);
}

function onPress(element, action) {
  element.tabIndex = 0;
  element.addEventListener("click", action);
  element.addEventListener("keydown", (event) => {
    if (event.key === "Enter") {
      event.preventDefault();
      action();
    }
  });
}

async function openSheet(position) {
  const dialog = document.querySelector("dialog");
  const size = Number(dialog.dataset.packSize);
  const pack = document.querySelectorAll('script[type="application/gzip"]')[Math.floor(position / size)];
  const bytes = Uint8Array.from(atob(pack.textContent), (letter) => letter.charCodeAt(0));
  const sheets = await new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"))).json();
  showHtml(dialog.querySelector(".sheet"), sheets[position % size]);
  dialog.querySelector("[name=print]").onclick = () => print();
  dialog.showModal();
  dialog.scrollTop = 0;
}

function makeSortable(root) {
  for (const table of root.querySelectorAll("table[data-opens], .long table")) {
    table.classList.add("sortable");
    for (const header of table.tHead.rows[0].cells) onPress(header, () => sortBy(header));
  }
  root.querySelectorAll("table[data-opens] tbody tr").forEach((row, position) => onPress(row, () => openSheet(position)));
}
