// Draws one chart from the data of reportgen/report/plots/chart_data.py, and finds the runs near a point.
class LiveChart {
  static #MARKERS = 3; // the layer
  #frames;
  #marks;
  #drawn = [];

  constructor(box, { alt, frames, marks }) {
    this.box = box;
    box.setAttribute("aria-label", alt);
    this.#frames = frames;
    this.#marks = marks.sort((first, second) => first.layer - second.layer);
    this.runs = new Set(marks.map((mark) => mark.run).filter((run) => run !== null));
  }

  // Each frame's axes hold those of the one before, so the last that a mark asks for holds them all.
  draw(isShown) {
    const marks = this.#marks.filter((mark) => mark.run === null || isShown(mark.run));
    const isUnchanged = marks.length === this.#drawn.length && marks.every((mark, at) => mark === this.#drawn[at].mark);
    if (isUnchanged && this.box.firstChild) return;
    const frame = this.#frames[Math.max(0, ...marks.map((mark) => mark.frame))];
    this.box.innerHTML = frame.svg;
    const area = this.box.querySelector("svg svg");
    this.#drawn = marks.map((mark) => {
      const pieces = mark.pieces.map(([xs, ys]) => {
        const [x, y] = [this.#positions(xs, "x", mark, frame), this.#positions(ys, "y", mark, frame)];
        return x.map((_, index) => [x[index], y[index]]);
      });
      return { mark, pieces, element: area.appendChild(LiveChart.#element(area, mark, pieces)) };
    });
  }

  #positions(differences, axis, mark, frame) {
    const [from, to] = [this.#frames[mark.frame][axis], frame[axis]];
    let tenths = 0;
    return differences.map((difference) => {
      tenths += difference;
      let share = (tenths / 10 - from.start) / (from.end - from.start);
      if (mark.pinned !== axis) share = (from.low - to.low + share * (from.high - from.low)) / (to.high - to.low);
      return Math.round((to.start + share * (to.end - to.start)) * 10) / 10;
    });
  }

  static #element(area, mark, pieces) {
    const element = document.createElementNS(area.namespaceURI, mark.text ? "text" : "path");
    const attributes = { ...mark.attributes };
    if (mark.text) {
      element.textContent = mark.text;
      [attributes.x, attributes.y] = pieces[0][0];
    } else if (mark.stamp) {
      attributes.d = pieces.flat().map((point) => `M${point}${mark.stamp}`).join("");
    } else {
      attributes.d = pieces.map((piece) => `M${piece.join("L")}`).join("");
    }
    if (mark.run !== null) attributes["data-run"] = mark.run;
    for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
    return element;
  }

  // With no runs, every one is drawn as usual.
  emphasise(runs) {
    for (const { mark, element } of this.#drawn) {
      if (mark.run === null) continue;
      element.classList.toggle("faded", runs.length > 0 && !runs.includes(mark.run));
      element.classList.toggle("picked-marker", runs.includes(mark.run) && mark.layer === LiveChart.#MARKERS);
    }
  }

  // The nearest run within `reach` pixels, and any that it may be hiding.
  runsNear({ clientX, clientY }, reach) {
    const toScreen = this.box.querySelector("svg").getScreenCTM();
    const { x, y } = new DOMPoint(clientX, clientY).matrixTransform(toScreen.inverse());
    const distances = new Map();
    for (const { mark, pieces } of this.#drawn) {
      const isArea = !mark.stamp && !mark.attributes.stroke;
      if (mark.run === null || isArea) continue;
      let least = distances.get(mark.run) ?? Infinity;
      for (const piece of pieces) {
        piece.forEach((point, index) => {
          const before = mark.stamp ? point : (piece[index - 1] ?? point);
          least = Math.min(least, LiveChart.#distance([x, y], before, point) * toScreen.a);
        });
      }
      distances.set(mark.run, least);
    }
    const nearest = Math.min(...distances.values());
    if (nearest > reach) return [];
    return [...distances].filter(([, pixels]) => pixels < nearest + 2).map(([run]) => run);
  }

  // From a point to the nearest one of a straight stretch.
  static #distance([x, y], [startX, startY], [endX, endY]) {
    const [width, height] = [endX - startX, endY - startY];
    const along = ((x - startX) * width + (y - startY) * height) / (width ** 2 + height ** 2) || 0;
    const share = Math.min(Math.max(along, 0), 1);
    return Math.hypot(startX + share * width - x, startY + share * height - y);
  }
}
