(() => {
  "use strict";
  const all = (selector, root = document) => [...root.querySelectorAll(selector)];

  // Sorting: rows move within their own group, and rows with no value stay last.
  const collator = new Intl.Collator("en", { numeric: true });
  for (const table of all("table[data-sortable]")) {
    const heads = all("thead th", table);
    let next = 0;
    for (const head of heads) {
      const column = next;
      next += head.colSpan;
      if (head.classList.contains("plot")) continue;
      const button = Object.assign(document.createElement("button"), { type: "button", className: "sort" });
      button.setAttribute("aria-label", `Sort by ${head.textContent.trim()}`);
      head.insertBefore(button, head.querySelector("small"));
      head.addEventListener("click", (event) => {
        if (event.target.closest("a")) return;
        const sign = head.getAttribute("aria-sort") === "ascending" ? -1 : 1;
        for (const other of heads) other.removeAttribute("aria-sort");
        head.setAttribute("aria-sort", sign > 0 ? "ascending" : "descending");
        const compare = (first, second) => {
          const [a, b] = [first.cells[column], second.cells[column]];
          const [hasA, hasB] = ["value" in a.dataset, "value" in b.dataset];
          if (hasA && hasB) return sign * (a.dataset.value - b.dataset.value);
          return hasB - hasA || sign * collator.compare(a.textContent.trim(), b.textContent.trim());
        };
        for (const body of table.tBodies) body.append(...all("tr:not(.group)", body).sort(compare));
      });
    }
  }

  // The threshold slider only looks up stored counts; it never interpolates.
  const count = (value) => value.toLocaleString("en", value < 1000 && value % 1 ? { maximumSignificantDigits: 4 } : { maximumFractionDigits: 0 });
  const share = (part, whole) => (whole > 0 ? (part / whole).toFixed(3) : "undefined");
  const rest = (whole, part) => (whole - part > whole * 1e-12 ? whole - part : 0);
  for (const figure of all(".slider")) {
    const thresholds = JSON.parse(figure.dataset.thresholds);
    const input = figure.querySelector("input");
    const runs = all("[data-counts]", figure).map((row) => [row, JSON.parse(row.dataset.counts)]);
    // Six digits, or as many as it takes to tell a threshold from its neighbours.
    const short = (threshold) => {
      const alike = (digits) => (other) => other !== threshold && other.toPrecision(digits) === threshold.toPrecision(digits);
      return String(Number(threshold.toPrecision([6, 9, 12].find((digits) => !thresholds.some(alike(digits))) ?? 17)));
    };
    const show = (atOwn) => {
      input.setAttribute("aria-valuetext", short(thresholds[input.value]));
      for (const [row, run] of runs) {
        const threshold = atOwn && run.thresholds.includes(run.own) ? run.own : thresholds[input.value];
        const index = run.thresholds.indexOf(threshold);
        const [tp, fp] = [run.tp[index], run.fp[index]];
        const counts = [tp, fp, rest(run.positives, tp), rest(run.negatives, fp)].map(count);
        const texts = [short(threshold), ...counts, share(tp, tp + fp), share(tp, run.positives)];
        if (run.costs) texts.push(run.costs[index].toLocaleString("en", { minimumSignificantDigits: 4, maximumSignificantDigits: 4 }));
        texts.forEach((text, place) => (row.cells[place + 1].textContent = text));
      }
    };
    input.addEventListener("input", () => show(false));
    figure.querySelector("button").addEventListener("click", () => {
      input.value = input.defaultValue;
      show(true);
    });
    show(true);
    figure.hidden = false;
  }

  // The contents bar follows the reader.
  const links = all(".bar a");
  const follow = () => {
    const reached = links.filter((link) => document.querySelector(link.hash)?.getBoundingClientRect().top < 120);
    for (const link of links) {
      if (link === (reached.at(-1) ?? links[0])) link.setAttribute("aria-current", "true");
      else link.removeAttribute("aria-current");
    }
  };
  addEventListener("scroll", follow, { passive: true });
  follow();

  // A table that scrolls sideways must be reachable by keyboard.
  const reach = () => {
    for (const box of all(".scroll, .across-1")) {
      if (box.scrollWidth > box.clientWidth + 1) box.tabIndex = 0;
      else box.removeAttribute("tabindex");
    }
  };
  addEventListener("resize", reach);
  reach();
})();
