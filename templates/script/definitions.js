// The browser opens and closes a definition by itself. This puts it beside the name that was pressed.
{
  const MARGIN = 8;
  let opener = null;

  function place(definition) {
    const name = opener.getBoundingClientRect();
    Object.assign(definition.style, { position: "absolute", inset: "0 auto auto 0", margin: 0 });
    const { offsetWidth: width, offsetHeight: height } = definition;
    const left = Math.max(MARGIN, Math.min(name.left, document.documentElement.clientWidth - width - MARGIN));
    const fitsBelow = name.bottom + MARGIN + height <= innerHeight;
    const top = fitsBelow ? name.bottom + MARGIN : name.top - MARGIN - height;
    Object.assign(definition.style, { left: `${scrollX + left}px`, top: `${scrollY + top}px` });
  }

  addEventListener("click", (event) => {
    const button = event.target.closest("button.metric, .define");
    const definition = button?.popoverTargetElement;
    if (!definition) return;
    event.preventDefault();
    const closes = button === opener && definition.matches(":popover-open");
    opener = button;
    definition.togglePopover(!closes);
    if (!closes) place(definition);
  });

  // It must not cover whatever the keyboard moves on to.
  addEventListener("focusin", (event) => {
    if (event.target !== opener) opener?.popoverTargetElement.togglePopover(false);
  });
}
