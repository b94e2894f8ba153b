"""What goes wrong on a phone whose owner has doubled the size of text."""

from tests.browser.conftest import PHONE

FAULTS = """() => {
  const faults = [], root = document.documentElement, range = document.createRange();
  const around = (element, test) => element && (test(getComputedStyle(element), element) ? element : around(element.parentElement, test));
  const scroller = (element) => around(element, style => /auto|scroll/.test(style.overflowX));
  const name = (element) => [element.localName, ...element.classList].join(".");
  const shown = (element) => element.checkVisibility({visibilityProperty: true}) && !around(element, style => style.clipPath !== "none" || style.clip !== "auto");
  if (root.scrollWidth > root.clientWidth) {
    const wide = [...document.body.querySelectorAll("*")].filter(each => each.getBoundingClientRect().right > root.clientWidth + 1 && !scroller(each.parentElement) && shown(each));
    faults.push(`scrolls sideways by ${root.scrollWidth - root.clientWidth} px: ${wide.slice(0, 3).map(name)}`);
  }
  const texts = document.createTreeWalker(document.body, NodeFilter.SHOW_TEXT);
  for (let text; (text = texts.nextNode()); ) {
    const parent = text.parentElement;
    if (!text.data.trim() || parent.closest("code, svg, textarea, select") || !shown(parent)) continue;
    const block = around(parent, style => !/^(inline|contents)$/.test(style.display)), box = block.getBoundingClientRect();
    // Words alone: an address or a token may break anywhere.
    for (const word of text.data.matchAll(/(?<=^|[\\s“(])\\p{L}{2,}(?=[.,:;?!”)]*(\\s|$))/gu)) {
      range.setStart(text, word.index);
      range.setEnd(text, word.index + word[0].length);
      const [first, ...rest] = range.getClientRects();
      if (rest.some(each => each.width && each.top > first.top + 2)) faults.push(`breaks “${word[0]}” in ${name(block)}`);
      else if (first?.right > box.right + 2 && scroller(block) !== block) faults.push(`“${word[0]}” spills out of ${name(block)}`);
    }
  }
  for (const element of document.body.querySelectorAll("*")) {
    const style = getComputedStyle(element), box = element.getBoundingClientRect();
    if (!/sticky|fixed/.test(style.position) || !shown(element)) continue;
    const tall = (style.top !== "auto" || style.bottom !== "auto") && box.height > innerHeight / 5;
    if (tall || (style.left !== "auto" && box.width > innerWidth / 2)) faults.push(`${name(element)} is pinned over much of the screen`);
  }
  return [...new Set(faults)].slice(0, 5);
}"""


def reflow_faults(page):
    """The size is the browser's own setting, which media queries follow, unlike a style on the root."""
    chromium = page.context.new_cdp_session(page)
    page.set_viewport_size(PHONE)
    chromium.send("Page.enable")
    chromium.send("Page.setFontSizes", {"fontSizes": {"standard": 32, "fixed": 26}})
    assert page.evaluate("parseFloat(getComputedStyle(document.documentElement).fontSize)") == 32
    faults = page.evaluate(FAULTS)
    chromium.send("Page.setFontSizes", {"fontSizes": {"standard": 16, "fixed": 13}})
    chromium.detach()
    return faults
