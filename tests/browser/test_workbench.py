import pytest
from openpyxl import Workbook
from PIL import Image
from playwright.sync_api import expect

from knowledge.drafts import create_base, load_draft
from knowledge.publishing import publish
from knowledge.workbench.operations import perform
from tests.workbench import bases

ROWS = [
    ["diagnosis", "spores", "texture"],
    ["Blue mould", "always", "soft, (spongy)"],
    ["Grey mould", "sometimes", "firm, (spongy)"],
    ["Bitter rot", None, "spongy"],
]


@pytest.fixture
def expert(site, make_user):
    return make_user("expert", is_staff=True)


def tab(page, name):
    page.get_by_role("navigation", name="Parts of this knowledge base").get_by_role("link", name=name).click()


def test_from_a_workbook_and_photos_to_a_published_guide(site, page, phone, sign_in, expert, tmp_path, violations):
    workbook = Workbook()
    for row in ROWS:
        workbook.active.append(row)
    workbook.save(tmp_path / "Rots.xlsx")
    colours = {"Blue mould 1.jpg": "teal", "texture-soft.jpg": "brown", "IMG_0042.jpg": "grey"}
    for name, colour in colours.items():
        Image.new("RGB", (900, 600), colour).save(tmp_path / name)

    sign_in(page, expert)
    page.goto(f"{site}/admin/")
    page.get_by_role("button", name="Start a knowledge base").click()
    page.get_by_label("File", exact=True).set_input_files(tmp_path / "Rots.xlsx")
    page.get_by_role("button", name="Preview the import").click()
    expect(page.get_by_text("spores: 1 of 3")).to_be_visible()
    assert violations(page) == []
    page.get_by_role("button", name="Import it").click()

    tab(page, "How often")
    page.get_by_role("link", name="All in a grid").click()
    page.get_by_label("spores: Bitter rot").fill("r")
    page.keyboard.press("Shift+Enter")
    expect(page.get_by_label("spores: Bitter rot")).to_have_value("rarely")

    tab(page, "Pictures")
    page.get_by_label("Drop photos here").set_input_files([tmp_path / name for name in colours])
    page.get_by_role("button", name="Add the photos").click()
    expect(page.get_by_text("Put in place: 2. Waiting in the library: 1.")).to_be_visible()
    page.get_by_role("img", name="IMG_0042.jpg").drag_to(page.locator("[data-place]", has_text="Grey mould"))
    expect(page.get_by_role("img", name="Grey mould")).to_be_visible()
    assert violations(page) == []

    page.get_by_role("button", name="Next: Publish").click()
    expect(page.get_by_text("All clear")).to_be_visible()
    page.get_by_role("button", name="Publish this draft").click()
    page.get_by_label("Public", exact=True).check()
    page.get_by_role("button", name="Save").click()

    phone.goto(page.get_by_role("link", name=f"{site}/kb/rots/").inner_text())
    phone.get_by_role("button", name="Start the questions").click()
    soft = phone.locator("label", has=phone.locator('input[value="soft"]'))
    expect(soft.locator("img")).to_have_js_property("complete", True)
    assert soft.locator("img").evaluate("image => image.naturalWidth") > 0
    soft.locator("input").check()
    phone.get_by_role("button", name="Next").click()
    phone.get_by_role("button", name="See the result").click()
    expect(phone.get_by_role("heading", level=1)).to_contain_text("Blue mould")


def test_a_photo_dropped_from_the_desktop_goes_to_the_place_that_it_lands_on(site, page, sign_in, expert):
    create_base("moulds", bases.moulds(), expert)
    sign_in(page, expert)
    page.goto(f"{site}/admin/kb/moulds/pictures/")
    dropped = page.evaluate_handle("""async () => {
        const canvas = Object.assign(document.createElement("canvas"), {width: 20, height: 20});
        const transfer = new DataTransfer();
        transfer.items.add(new File([await new Promise((done) => canvas.toBlob(done))], "blue.png"));
        return transfer;
    }""")
    page.locator("[data-place]", has_text="size: large").dispatch_event("drop", {"dataTransfer": dropped})
    expect(page.get_by_role("img", name="size: large")).to_be_visible()


def test_a_dropped_folder_gives_its_photos_and_its_subfolders_say_where(site, page, sign_in, expert, tmp_path):
    create_base("moulds", bases.moulds(), expert)
    folder = tmp_path / "Photos"
    for shade, path in enumerate(["grey/IMG_1.jpg", "size/large/IMG_2.jpg", "IMG_3.jpg"]):
        (folder / path).parent.mkdir(parents=True, exist_ok=True)
        Image.new("RGB", (40, 30), (shade * 90, 0, 0)).save(folder / path)
    (folder / "Thumbs.db").write_text("no photo")
    sign_in(page, expert)
    page.goto(f"{site}/admin/kb/moulds/pictures/")
    box, browser = page.locator("#upload").bounding_box(), page.context.new_cdp_session(page)
    drag = {
        "x": box["x"] + 8,
        "y": box["y"] + 30,
        "data": {"items": [], "files": [str(folder)], "dragOperationsMask": 1},
    }
    for kind in ("dragEnter", "dragOver", "drop"):
        browser.send("Input.dispatchDragEvent", {"type": kind, **drag})
    expect(page.get_by_text("Put in place: 2. Waiting in the library: 1. Skipped: 0.")).to_be_visible()
    expect(page.get_by_role("img", name="size: large")).to_be_visible()


def test_a_credit_that_is_typed_in_the_library_is_not_left_without_asking(site, page, sign_in, expert, tmp_path):
    create_base("moulds", bases.moulds(), expert)
    Image.new("RGB", (40, 30)).save(tmp_path / "IMG_1.jpg")
    sign_in(page, expert)
    page.goto(f"{site}/admin/kb/moulds/pictures/")
    page.locator("#photos").set_input_files(tmp_path / "IMG_1.jpg")
    page.get_by_role("button", name="Add the photos").click()
    asked = []
    page.on("dialog", lambda dialog: (asked.append(dialog.type), dialog.dismiss()))
    page.get_by_text("Credit many at once").click()
    page.get_by_label("Their credit").fill("The orchard")
    page.locator(".library [type=checkbox]").check()
    page.get_by_role("button", name="Attach the ticked pictures to size: large").click()
    expect(page.get_by_role("img", name="size: large")).to_be_visible()
    page.get_by_role("button", name="Next: Publish").click()
    assert asked == ["confirm"]
    page.get_by_role("button", name="Credit all without").click()
    expect(page.get_by_label("Their credit")).to_have_value("")
    page.get_by_role("button", name="Next: Publish").click()
    expect(page.get_by_role("heading", name="Check and publish")).to_be_visible()


def test_the_grid_by_keyboard_and_picker_with_a_typo_and_a_colleagues_edit(site, page, sign_in, expert):
    base = create_base("moulds", bases.moulds(), expert)
    sign_in(page, expert)
    page.goto(f"{site}/admin/kb/moulds/grid/")
    colleague = page.context.new_page()
    colleague.goto(page.url)
    status = page.locator("#picker-status")

    page.get_by_label("soft: blue").focus()
    page.keyboard.type("a\nofen\n")
    expect(status).to_contain_text("“ofen” is not a frequency")
    page.get_by_label("soft: grey").press("Escape")
    expect(page.get_by_label("soft: grey")).to_have_value("sometimes")
    for key in ("ArrowRight", "ArrowUp"):
        page.keyboard.press(key)
    expect(page.get_by_label("size: blue")).to_be_focused()
    for choice in ("large · not seen", "large · common"):
        page.get_by_role("button", name=choice).click()
    expect(page.locator("td", has=page.get_by_label("size: blue"))).to_contain_text("50% small")

    page.get_by_role("button", name="Save").click()
    expect(page.locator("#save-status")).to_have_text("Saved.")

    colleague.get_by_label("soft: blue").fill("never")
    for _time in range(2):
        colleague.get_by_label("soft: blue").press("Enter")
    expect(colleague.locator("#picker-status")).to_contain_text("Someone else changed this to “always”")
    colleague.get_by_role("button", name="Save").click()
    expect(colleague.get_by_label("soft: blue", exact=True)).to_have_value("always")
    assert load_draft(base).variables[1].table.cells == {"blue": "always", "grey": "sometimes"}
    colleague.get_by_label("Replace it with mine: “never”").check()
    colleague.get_by_role("button", name="Save").click()
    expect(colleague.locator("#save-status")).to_have_text("Saved.")
    soft, size = load_draft(base).variables[1:]
    assert (soft.table.cells["blue"], size.table.cells["blue"]) == ("never", "small, (medium), (large)")


def test_the_grid_and_the_questionnaire_work_without_javascript(site, plain_phone, sign_in, expert):
    base = create_base("moulds", bases.moulds(), expert)
    sign_in(plain_phone, expert)
    plain_phone.goto(f"{site}/admin/kb/moulds/grid/")
    plain_phone.get_by_label("soft: grey").fill("10%")
    plain_phone.get_by_role("button", name="Save").click()
    tab(plain_phone, "How often")
    plain_phone.get_by_role("group", name="affected by blue").get_by_label("always").check()
    plain_phone.get_by_role("button", name="Next: size").click()
    expect(plain_phone.get_by_role("heading", level=2)).to_contain_text("size")
    assert load_draft(base).variables[1].table.cells == {"blue": "always", "grey": "10%"}


@pytest.mark.parametrize(("kind", "scheme"), [("page", "dark"), ("phone", "light")])
def test_every_page_is_accessible_and_fits_the_screen(request, kind, scheme, site, sign_in, expert, violations):
    base = create_base("moulds", bases.staged(), expert)
    publish(base)
    perform(base, expert, "start_utilities", {"unit": "micromorts"})
    page = request.getfixturevalue(kind)
    page.emulate_media(color_scheme=scheme)
    sign_in(page, expert)
    tabs = (
        "about diagnoses findings grid scale questionnaire network pictures utilities publish references history split"
    )
    paths = ["", "variable/?key=colour", *(f"{name}/" for name in [*tabs.split(), "sharing", "merge", "files"])]
    for path in ["", "new/", *(f"kb/moulds/{path}" for path in paths)]:
        assert page.goto(f"{site}/admin/{path}").ok
        assert (path, violations(page)) == (path, [])
        assert page.evaluate("document.documentElement.scrollWidth <= innerWidth"), path
