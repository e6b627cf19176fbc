// The contents bar follows the reader.
{
  const links = all('.bar a[href^="#"]');
  const follow = () => {
    const reached = links.filter((link) => document.getElementById(link.hash.slice(1))?.getBoundingClientRect().top < 120);
    const current = reached.at(-1) ?? links[0];
    if (!current || current.ariaCurrent) return;
    for (const link of links) link.ariaCurrent = link === current ? "true" : null;
    // On a phone the bar is wider than the window.
    const bar = current.parentElement;
    bar.scrollLeft = current === links[0] ? 0 : current.offsetLeft - (bar.clientWidth - current.offsetWidth) / 2;
  };
  addEventListener("scroll", follow, { passive: true });
  follow();
}

// Going back returns the keyboard to the link that was followed.
{
  const links = all("a[href]");
  addEventListener("click", (event) => {
    const followed = links.indexOf(event.target.closest("a[href]"));
    if (followed >= 0) history.replaceState({ followed }, "");
  });
  // Browsers move the focus themselves just after these events.
  const restore = () => setTimeout(() => links[history.state?.followed]?.focus({ preventScroll: true }));
  addEventListener("popstate", restore);
  addEventListener("pageshow", restore);
}

// In a notebook's frame, a link to a section would load the notebook's own address.
if (location.href.startsWith("about:srcdoc")) {
  addEventListener("click", (event) => {
    const link = event.target.closest('a[href^="#"]');
    if (!link) return;
    event.preventDefault();
    location.hash = link.getAttribute("href");
  });
}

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
