// Going back returns the keyboard to the link that was followed.
{
  const links = [...document.links];
  addEventListener("click", (event) => {
    const followed = links.indexOf(event.target.closest("a[href]"));
    if (followed >= 0) history.replaceState({ followed }, "");
  });
  // Browsers move the focus themselves just after these events.
  const restore = () => setTimeout(() => links[history.state?.followed]?.focus({ preventScroll: true }));
  addEventListener("popstate", restore);
  addEventListener("pageshow", restore);
}
