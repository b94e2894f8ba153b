"""A measured finding in the workbench."""

from tests.keys.samples import delta, finding_of


def test_a_bin_has_no_page_of_its_own(start, expert):
    key = delta("# Oak/ 3,20-30\n# Box/ 3,1-3")
    base, first = start(key.document), finding_of(key, "height").states[0]
    reply = expert.client.get(f"/admin/kb/{base.slug}/variable/", {"key": "height", "state": first.key})
    assert reply.status_code == 302
