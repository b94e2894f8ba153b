// A swap replaces the question without loading a page, so tell screen readers and the tab's title about it.
document.addEventListener("htmx:afterSettle", () => {
  document.querySelector("main > .notice.info")?.remove(); // it was about the screen that came with the page
  const question = document.getElementById("question");
  if (!question) return;
  question.focus({ preventScroll: true });
  document.title = `${question.textContent} · Telltale`;
});

// A number and a range are two ways to give one answer.
document.addEventListener("input", ({ target }) => {
  const number = target.form?.elements.number;
  if (target === number) target.form.querySelectorAll(":checked").forEach((box) => (box.checked = false));
  else if (number) number.value = "";
});

// A search may find a card that is on the page already.
document.addEventListener("change", ({ target }) => {
  for (const twin of document.getElementsByName("sign")) if (twin.value === target.value) twin.checked = target.checked;
});
