// Whatever scrolls must say so, and be reachable by keyboard.
{
  const hint = (box, sideways, down) => {
    if (!down) return "Scroll sideways for the rest →";
    const rows = all("tbody tr:not(.group)", box).length;
    return `Scroll down for all ${rows} rows ↓${sideways ? " and sideways for the rest →" : ""}`;
  };
  const mark = () => {
    const boxes = all(".scroll, .across-1").map((box) => ({
      box,
      sideways: box.scrollWidth > box.clientWidth + 1,
      down: box.matches(".tall") && box.scrollHeight > box.clientHeight + 1,
    }));
    for (const { box, sideways, down } of boxes) {
      box.classList.toggle("overflows", sideways);
      if (sideways || down) {
        box.tabIndex = 0;
        box.dataset.hint = hint(box, sideways, down);
      } else {
        box.removeAttribute("tabindex");
        delete box.dataset.hint;
      }
    }
  };
  addEventListener("resize", mark);
  addEventListener("figureschange", mark);
  for (const folded of all(".every-run")) folded.addEventListener("toggle", mark);
  document.fonts.ready.then(mark);
  mark();
}
