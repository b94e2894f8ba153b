// Filters a long list of values. As a custom element it wakes wherever its markup arrives, however that is swapped in.
const folded = (text) => text.normalize("NFKD").replace(/\p{M}/gu, "").toLowerCase().replaceAll("ß", "ss").replaceAll("æ", "ae").replaceAll("œ", "oe").replaceAll("ø", "o").replaceAll("ł", "l");

class ValueSearch extends HTMLElement {
  connectedCallback() {
    this.hidden = false;
    this.oninput = (event) => {
      event.stopPropagation(); // searching is not answering
      this.filter();
    };
    this.onkeydown = (event) => this.pressed(event);
  }

  // Returns the boxes that match. A ticked one stays in sight, so that nothing is sent unseen.
  filter() {
    const words = folded(this.querySelector("input").value).split(/\s+/);
    const found = [];
    for (const item of this.closest("form").querySelectorAll("[data-names]")) {
      const [box, names] = [item.querySelector("[name=value]"), folded(item.dataset.names)];
      const matches = words.every((word) => names.includes(word));
      item.hidden = !matches && !box.checked;
      if (matches) found.push(box);
    }
    const status = this.querySelector("[role=status]");
    const count = status.dataset.some.replace("{count}", found.length);
    status.textContent = !words.join("") ? "" : found.length ? count : status.dataset.none;
    return found;
  }

  // Enter never sends the form from here: it ticks a sole match, and otherwise goes to the first, as ↓ does.
  pressed(event) {
    if (event.isComposing || !["Enter", "ArrowDown"].includes(event.key)) return;
    event.preventDefault();
    const found = this.filter();
    if (event.key === "Enter" && found.length === 1 && !found[0].checked) found[0].click();
    found[0]?.focus();
  }
}

if (!customElements.get("value-search")) customElements.define("value-search", ValueSearch);
