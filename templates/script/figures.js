// Shows, hides and identifies the runs in each figure, from the data of reportgen/report/plots/on_screen.py.
// A team's own report.html may lack the controls, and then the figures stay as they are printed.
if (document.getElementById("figure-parts")) {
  const MOST_NAMES = 5;
  const part = (selector) => document.getElementById("figure-parts").content.querySelector(selector).cloneNode(true);

  // What the reader chose holds in every figure. A run with no choice is as each figure has it on paper.
  const choices = new Map();
  const figures = [];

  function choose(control, change) {
    const top = control.getBoundingClientRect().top;
    change();
    for (const figure of figures) figure.update();
    dispatchEvent(new Event("figureschange"));
    // Figures above may have grown, and the control should stay under the reader's finger.
    scrollBy({ top: control.getBoundingClientRect().top - top, behavior: "instant" });
  }

  function labelled(element, { label, sample }) {
    const pen = element.querySelector(".pen");
    if (sample) pen.innerHTML = sample;
    else pen.remove();
    element.append(label);
    return element;
  }

  class LiveFigure {
    #checkboxes = [];
    #keyEntries = new Map();

    constructor(element, data) {
      this.element = element;
      this.data = data;
      this.runs = data.runs;
      this.rows = all(".panels", element);
      this.printedPanels = all(".panel", element);
      this.caption = element.querySelector("figcaption");
      this.printedCaption = [...this.caption.childNodes];
      this.panels = this.#makePanels();
      this.#addKey();
      this.#listenToPointer();
      this.update();
      element.hidden = false;
    }

    isShown = (run) => choices.get(this.runs[run].name) ?? this.runs[run].shown;

    #makePanels() {
      const markup = create("template", { innerHTML: this.data.markup });
      return this.data.panels.map(({ run, printed, chart }, index) => {
        if (!chart) return { run, element: markup.content.children[index] ?? this.printedPanels[printed] };
        const element = part(".panel");
        const title = element.querySelector(".panel-title");
        if (chart.title && chart.title !== this.data.title) title.textContent = chart.title;
        else title.remove();
        const isOptional = this.data.opensAsPrinted && printed === null;
        return { run, element, isOptional, chart: new LiveChart(element.querySelector(".live-chart"), chart) };
      });
    }

    #checkbox(run) {
      const label = labelled(part(".run-choice"), this.runs[run]);
      const input = label.querySelector("input");
      input.checked = this.isShown(run);
      input.addEventListener("change", () => {
        choose(input, () => choices.set(this.runs[run].name, input.checked));
        this.#emphasise([run]);
      });
      input.addEventListener("focus", () => this.#emphasise([run]));
      input.addEventListener("blur", () => this.#emphasise([]));
      label.addEventListener("mouseenter", () => this.#emphasise([run]));
      label.addEventListener("mouseleave", () => this.#emphasise([]));
      this.#checkboxes.push({ run, input });
      return label;
    }

    #addKey() {
      this.key = part(".run-key");
      this.otherEntries = this.data.key.map((entry) => labelled(part(".key-entry"), entry));
      this.key.append(...this.otherEntries);
      this.tooltip = part(".run-name");
      this.element.querySelector(".key")?.remove();
      this.element.append(this.key, this.tooltip);
      if (this.runs.some((run) => !run.inKey)) this.#addPicker();
    }

    #addPicker() {
      const picker = (this.picker = this.element.appendChild(part(".run-picker")));
      const [search, list] = [picker.querySelector("input"), picker.querySelector(".run-list")];
      const longest = Math.max(...this.runs.map((run) => run.label.length));
      list.style.setProperty("--name-width", `${5 + longest * 0.42}rem`);
      const keys = this.runs.map((run) => naturalOrder.key(run.name));
      const byName = [...this.runs.keys()].sort((a, b) => naturalOrder.compare(keys[a], keys[b]));
      const found = () => byName.filter((run) => this.runs[run].name.toLowerCase().includes(search.value.toLowerCase()));

      picker.addEventListener("toggle", () => list.append(...byName.map((run) => this.#checkbox(run))), { once: true });
      search.addEventListener("input", () => {
        const runs = found();
        byName.forEach((run, index) => (list.children[index].hidden = !runs.includes(run)));
        picker.querySelector("[value=show]").textContent = search.value ? "Show these" : "Show all";
        picker.querySelector("[value=hide]").textContent = search.value ? "Hide these" : "Hide all";
        this.#emphasise(search.value ? runs : []);
      });
      search.addEventListener("blur", () => this.#emphasise([]));
      for (const button of all("button", picker)) {
        const change = () => {
          if (button.value === "reset") choices.clear();
          else for (const run of found()) choices.set(this.runs[run].name, button.value === "show");
        };
        button.addEventListener("click", () => choose(button, change));
      }
    }

    #listenToPointer() {
      const identify = (event) => {
        if (!event.target.closest(".panels")) return;
        const { chart } = this.panels.find((panel) => panel.run === null && panel.chart?.box.contains(event.target)) ?? {};
        const whisker = event.target.closest(".whisker[data-run]");
        let runs = whisker ? [Number(whisker.dataset.run)] : [];
        if (chart) runs = chart.runsNear(event, event.pointerType === "mouse" ? 12 : 24);
        this.#emphasise(runs);
        this.#name(runs, event);
      };
      this.element.addEventListener("pointermove", identify);
      this.element.addEventListener("pointerdown", identify);
      // After a tap the browser takes the focus from any checkbox, which would clear the name.
      this.element.addEventListener("click", identify);
      // A finger leaves as soon as it is lifted, so what it named stays until the next touch.
      this.element.addEventListener("pointerout", (event) => {
        const leavesPanels = event.target.closest(".panels") && !event.relatedTarget?.closest(".panels");
        if (leavesPanels && event.pointerType !== "touch") this.#emphasise([]);
      });
      addEventListener("pointerdown", () => this.#emphasise([]), { capture: true });
      addEventListener("keydown", (event) => event.key === "Escape" && this.#emphasise([]));
    }

    #name(runs, { clientX, clientY }) {
      const names = runs.slice(0, MOST_NAMES).map((run) => this.runs[run].name);
      if (runs.length > MOST_NAMES) names.push(`and ${runs.length - MOST_NAMES} more`);
      const { tooltip } = this;
      tooltip.textContent = names.join("\n");
      tooltip.style.left = 0; // so that its width is not cut short by where it last stood
      const box = this.element.getBoundingClientRect();
      const centred = clientX - box.left - tooltip.offsetWidth / 2;
      tooltip.style.left = `${Math.max(0, Math.min(centred, box.width - tooltip.offsetWidth))}px`;
      tooltip.style.top = `${clientY - box.top - tooltip.offsetHeight - 18}px`;
    }

    #emphasise(runs) {
      const shown = runs.filter(this.isShown);
      const isFaded = (run) => shown.length > 0 && !shown.includes(run);
      this.tooltip.textContent = "";
      for (const { run, chart } of this.panels) if (run === null) chart?.emphasise(shown);
      for (const whisker of all(".whisker[data-run]", this.element)) {
        whisker.classList.toggle("faded", isFaded(Number(whisker.dataset.run)));
      }
    }

    update() {
      const isAsPrinted = this.data.opensAsPrinted && this.runs.every((run, index) => run.shown === this.isShown(index));
      this.#updateCaption(isAsPrinted);
      this.#updatePanels(isAsPrinted);
      this.#updateKey();
      if (this.picker) {
        const shown = [...this.runs.keys()].filter(this.isShown).length;
        this.picker.querySelector("summary").textContent = `Choose runs: ${shown} of ${this.runs.length} shown`;
      }
    }

    // The printed caption says which runs it leaves out, which holds only until the reader chooses.
    #updateCaption(isAsPrinted) {
      if (isAsPrinted) return this.caption.replaceChildren(...this.printedCaption);
      const heading = this.printedCaption.find((node) => node.nodeName === "B").cloneNode(true);
      const number = heading.textContent.match(/^Figure \d+\. /)?.[0] ?? "";
      heading.textContent = `${number}${this.data.title}.`;
      this.caption.replaceChildren(heading, ` ${this.data.caption}`);
    }

    #updatePanels(isAsPrinted) {
      const shown = this.panels.filter(({ run, chart, isOptional }) => {
        if (run !== null) return this.isShown(run);
        return !isOptional || (!isAsPrinted && [...chart.runs].some(this.isShown));
      });
      for (const { chart, element } of shown) {
        if (chart) chart.draw(this.isShown);
        else this.#updateWhiskers(element);
      }
      const { across, kind } = this.data;
      while (this.rows.length * across < shown.length) {
        this.rows.push(this.element.insertBefore(document.createElement("div"), this.key));
      }
      this.rows.forEach((row, index) => {
        const own = shown.slice(index * across, (index + 1) * across);
        row.classList.remove(...[1, 2, 3, 4].map((count) => `across-${count}`));
        row.classList.add("panels", `across-${across}`, `of-${kind}`);
        row.replaceChildren(...own.map((panel) => panel.element));
        row.hidden = own.length === 0;
      });
    }

    // A row of intervals has a whisker for each run, in their order.
    #updateWhiskers(panel) {
      for (const strip of all(".intervals .strip", panel)) {
        all(".whisker", strip).forEach((whisker, run) => {
          whisker.dataset.run = run;
          whisker.style.color = this.runs[run].colour;
          whisker.hidden = !this.isShown(run);
        });
      }
    }

    // A run that is unticked in the key stays there, so that it can be ticked again.
    #updateKey() {
      let next = this.otherEntries[0] ?? null;
      for (const run of this.data.keyOrder.toReversed()) {
        const { inKey, shown } = this.runs[run];
        const isWanted = inKey || (!shown && this.isShown(run));
        if (isWanted && !this.#keyEntries.has(run)) this.#keyEntries.set(run, this.key.insertBefore(this.#checkbox(run), next));
        const entry = this.#keyEntries.get(run);
        if (entry) entry.hidden = !isWanted && !entry.matches(":focus-within, :hover");
        next = entry ?? next;
      }
      for (const { run, input } of this.#checkboxes) input.checked = this.isShown(run);
    }
  }

  async function unpacked(text) {
    const bytes = Uint8Array.from(atob(text), (character) => character.charCodeAt(0));
    return new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream("deflate"))).json();
  }

  const elements = all("figure[data-runs]");
  Promise.all(elements.map((element) => unpacked(element.dataset.runs))).then((contents) => {
    contents.forEach((data, index) => figures.push(new LiveFigure(elements[index], data)));
    dispatchEvent(new Event("figureschange"));
  });
}
