// Makes each table sortable by mouse and keyboard. Unknown values stay at the bottom either way.
for (const table of document.querySelectorAll("table")) {
  const headings = [...table.tHead.rows[0].cells];
  headings.forEach((heading, column) => {
    const button = document.createElement("button");
    button.type = "button";
    button.append(...heading.childNodes);
    heading.append(button);
    button.addEventListener("click", () => {
      const before = heading.getAttribute("aria-sort");
      const descends = before ? before === "ascending" : heading.classList.contains("number");
      headings.forEach((other) => other.removeAttribute("aria-sort"));
      heading.setAttribute("aria-sort", descends ? "descending" : "ascending");
      const rows = [...table.tBodies[0].rows].sort((one, other) => {
        const [a, b] = [one.cells[column], other.cells[column]];
        const unknown = (a.textContent === "–") - (b.textContent === "–");
        const order = "order" in a.dataset && "order" in b.dataset
          ? a.dataset.order - b.dataset.order
          : a.textContent.localeCompare(b.textContent, undefined, { numeric: true });
        return unknown || (descends ? -order : order);
      });
      table.tBodies[0].append(...rows);
    });
  });
}

for (const button of document.querySelectorAll(".copy")) {
  button.hidden = !navigator.clipboard;
  button.addEventListener("click", async () => {
    await navigator.clipboard.writeText(button.closest("details").querySelector("pre").textContent);
    button.textContent = "Copied";
  });
}

// Paper cannot be clicked, so what is folded away is opened for printing.
addEventListener("beforeprint", () => document.querySelectorAll(".more").forEach((more) => (more.open = true)));
