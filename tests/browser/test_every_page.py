"""Every page, on a phone in light, on a desktop in dark, and on a phone with text of twice the size."""

from tests.browser.reflow import reflow_faults
from tests.site.institute import Institute, assert_none, insider
from tests.site.routes import READABLE

NOT_OURS = "/api/v1/docs"  # Swagger UI draws it, and breaks several rules
SCREENS = ((390, "light"), (1280, "dark"))
OVERFLOW = "document.documentElement.scrollWidth - document.documentElement.clientWidth"
SETTLE = "document.getAnimations().filter(each => each instanceof CSSTransition).forEach(each => each.finish())"
# A pinned bar passes over other things as the page scrolls, and axe would take what it is over for small.
UNPIN = """for (const each of document.querySelectorAll("body *"))
  if (getComputedStyle(each).position === "sticky") each.style.position = "static";"""
# Changes each field in turn, and sees whether leaving would then be questioned.
UNGUARDED = """() => {
  const asks = () => !dispatchEvent(new Event("beforeunload", {cancelable: true}));
  const faults = asks() ? ["asks before leaving, with nothing typed"] : [];
  for (const form of document.querySelectorAll("form:not(:has([type=password]), #changelist *)")) {
    const field = [...form.elements].find(each => /^(text|search|textarea)$/.test(each.type) && !each.readOnly);
    if (!field) continue;
    field.value += "1";
    field.dispatchEvent(new Event("input", {bubbles: true}));
    const work = form.getAttribute("method") === "post" && !field.closest("[data-unguarded]");
    if (asks() !== work) faults.push(`${work ? "loses" : "raises a false alarm about"} ${field.name}`);
    field.value = field.defaultValue;
  }
  return faults;
}"""


def pages(institute):
    """Each route that gives a page, with who opens it. Those who are signed in are led past the sign-in page."""
    for route in (route for route in READABLE if not route.template.startswith(NOT_OURS)):
        visitor = "anonymous" if "anonymous" in route.allowed else insider(route)
        reply = institute.ask(visitor, route)
        if reply.status == 200 and "text/html" in reply.type:
            yield route, visitor


def faults(page, violations):
    yield from (f"200% text: {fault}" for fault in reflow_faults(page))
    for width, scheme in SCREENS:
        page.set_viewport_size({"width": width, "height": 844})
        page.emulate_media(color_scheme=scheme)
        # Colours are judged when they have finished changing.
        page.evaluate(SETTLE)
        page.evaluate(UNPIN)
        if (pixels := page.evaluate(OVERFLOW)) > 0:
            yield f"{width} px: scrolls sideways by {pixels} px"
        yield from (f"{width} px, {scheme}: {violation}" for violation in violations(page))
    yield from page.evaluate(UNGUARDED)


def test_every_page_is_accessible_fits_the_screen_and_guards_typed_work(site, page, violations):
    institute, found = Institute(), []
    visits = list(pages(institute))
    assert len(visits) > 80
    for route, visitor in visits:
        page.context.add_cookies([{"name": "sessionid", "value": institute.cookies.get(visitor, "none"), "url": site}])
        assert page.goto(site + route.address(institute.blanks)).status == 200
        found += [f"{route.template} at {fault}" for fault in faults(page, violations)]
    assert_none(found)
