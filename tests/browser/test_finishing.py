from playwright.sync_api import expect

from tests.interview.test_screens import rots


def test_finish_stays_on_the_page_when_the_network_has_died_unnoticed(phone, site, make_base):
    make_base(rots())
    phone.goto(f"{site}/kb/moulds/")
    phone.get_by_role("button", name="Start").first.click()
    finish = phone.get_by_role("button", name="Finish now")
    expect(finish).to_be_visible()
    phone.wait_for_load_state()
    phone.route("**/*", lambda route: route.abort())
    finish.click()
    expect(phone.get_by_text("That did not get through")).to_be_visible()
    phone.unroute("**/*")
    phone.get_by_role("button", name="Try again").click()
    expect(phone.get_by_role("heading", name="No answers yet")).to_be_visible()
