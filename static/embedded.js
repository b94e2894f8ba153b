// In another site's frame, only the guide and its interview can be shown. All else opens in a tab of its own.
if (self !== top) {
  document.documentElement.classList.add("embedded");
  const staysInFrame = (path) => /^\/(kb\/[^/]+\/$|s\/[^/]+\/(?!console|report))/.test(path);
  addEventListener("click", ({ target }) => {
    const link = target.closest("a[href]");
    if (link && !(link.origin === location.origin && staysInFrame(link.pathname))) link.target = "_blank";
    target.closest("button[value=console]")?.setAttribute("formtarget", "_blank");
  }, true);
}
