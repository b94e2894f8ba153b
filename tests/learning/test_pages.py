import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.urls import reverse

from evaluation.learning import jobs
from evaluation.models import Proposal
from jobs.models import Job
from knowledge.drafts import has_unpublished_edits, load_draft
from knowledge.models import KnowledgeBase
from knowledge.publishing import publish
from tests import bases
from tests.learning.cases import backwards_novices, confirmed_session, mould_cases

# Jobs start when their transaction commits.
pytestmark = pytest.mark.django_db(transaction=True)

EXPERT = {"worth": 10, "missing": "unknown"}
TABLES = {"method": "threshold", "missing": "unknown", "threshold": 5, "source": "data"}
OBSERVERS = {"method": "paired", "group": "novice", "keep": "all"}


@pytest.fixture
def editor(base, make_user, client):
    user = make_user("editor", editor_of=base)
    client.force_login(user)
    return user


def upload(text):
    return SimpleUploadedFile("Stored apples.csv", text.encode())


def learn(client, path, fields, text=None):
    files = {"file": upload(text)} if text else {}
    return client.post(reverse("learning:start", args=["moulds", path]), fields | files, follow=True)


def reviewed(page, **changes):
    return {field.name: field.value() or "" for field in page.context["form"]} | changes


def address(page):
    return page.redirect_chain[-1][0]


def test_from_a_table_to_a_draft(client, editor):
    page = client.post(reverse("learning:new"), {"file": upload(mould_cases()), "missing": "auto"}, follow=True)
    assert "It gives the diagnosis away" in page.text
    refused = client.post(address(page), reviewed(page, slug="Moulds", cuts3="30, 20"))
    assert set(refused.context["form"].errors) == {"slug", "cuts3"}
    report = client.post(address(page), reviewed(page, cuts3="20, 30", use2="out"), follow=True)
    base = KnowledgeBase.objects.get(slug="stored-apples", editors=editor, visibility="private", current=None)
    draft = load_draft(base).by_key()
    assert list(draft) == ["diagnosis", "stage", "soft", "size"]
    assert [state.high for state in draft["size"].states] == [20, 30, None]
    assert report.context["report"]["comparison"]["cases"] == 60
    assert client.get(address(page)).url == address(report)


def test_the_review_shows_columns_of_every_kind(client, editor):
    text = "grade,blank,crop,day,disease\n" + "".join(f"{n % 4},,apple,2024-01-0{n},d{n % 2}\n" for n in range(1, 9))
    page = client.post(reverse("learning:new"), {"file": upload(text), "missing": "normal"}, follow=True)
    assert [row["use"].value() for row in page.context["form"].rows()] == ["values", "out", "out", "out"]
    assert "Left out" in client.post(address(page), reviewed(page, use0="ranges"), follow=True).text


def test_a_wrong_guess_at_the_diagnosis_column_can_be_put_right(client, editor):
    text = "".join(f"{line},note {n}\n" for n, line in enumerate(mould_cases().replace("disease", "what").splitlines()))
    page = client.post(reverse("learning:new"), {"file": upload(text), "missing": "unknown"}, follow=True)
    assert "Choose a column of diagnoses" in page.text
    assert "2 diagnoses in 60 cases" in client.post(address(page), {"diagnosis": "what"}, follow=True).text


@pytest.mark.parametrize(
    ("path", "fields", "text", "shown"),
    [
        ("expert", EXPERT, backwards_novices(), "Your table said"),
        ("tables", TABLES, mould_cases(), "Plain counts"),
        ("observers", OBSERVERS, backwards_novices(), "taken for"),
    ],
    ids=["expert", "tables", "observers"],
)
def test_each_path_ends_in_a_draft_and_a_comparison(client, base, editor, path, fields, text, shown):
    page = learn(client, path, fields, text)
    base.refresh_from_db()
    assert shown in page.text and "This is in the draft" in page.text
    assert [row["name"] for row in page.context["report"]["comparison"]["rows"]][:2] == [
        "This proposal",
        "Without it",
    ]
    assert has_unpublished_edits(base) and base.current.number == 1
    client.post(address(page) + "discard/")
    base.refresh_from_db()
    assert not has_unpublished_edits(base) and load_draft(base) == bases.moulds()


@pytest.mark.parametrize("verdict", ["better", "worse"])
def test_a_result_that_did_worse_is_not_shown_as_good_news(client, base, editor, monkeypatch, verdict):
    monkeypatch.setattr("evaluation.learning.comparison._verdict", lambda saved: verdict)
    page = learn(client, "expert", EXPERT, mould_cases()).text
    assert ("notice warning learning-standing" in page) == ("it did worse" in page) == (verdict == "worse")


def test_a_proposal_of_the_first_release_started_from_its_version(client, base, editor):
    page = learn(client, "expert", EXPERT, mould_cases())
    publish(base)
    Proposal.objects.update(origin=None, counted={})
    assert "in the published version" in client.get(address(page)).text
    client.post(address(page) + "discard/")
    assert load_draft(base) == bases.moulds()


def test_the_comparison_is_held_out(client, base, editor):
    """Answers that say nothing can be memorised, and only a test on the same cases would reward that."""
    text = "soft,disease\n" + "yes,blue\nno,blue\nyes,grey\nno,grey\n" * 3
    page = learn(client, "tables", TABLES | {"method": "counts"}, text)
    assert page.context["report"]["comparison"]["rows"][0]["first"] < 0.5


def test_learning_from_confirmed_sessions(client, base, editor):
    assert "file" in learn(client, "expert", EXPERT).context["form"].errors
    confirmed_session(base, "grey", editor, {"soft": "yes"})
    page = learn(client, "expert", EXPERT)
    assert "too few cases" in page.text
    assert load_draft(base).by_key()["soft"].table.cells["grey"][0] == pytest.approx(4 / 11)


def test_a_repeated_job_changes_nothing(client, base, editor):
    learn(client, "expert", EXPERT, mould_cases())
    changes = base.changes.count()
    jobs.improve(lambda *_: None, **Job.objects.first().arguments)
    assert base.changes.count() == changes


def test_the_records_behind_each_row(client, base, editor):
    page = learn(client, "tables", TABLES, "soft,disease\nyes,blue\nno,blue\n")
    assert "2 of 2 rows have under 5 records" in client.get(address(page) + "support/").text
    assert (
        "soft,diagnosis=blue,2.0\nsoft,diagnosis=grey,0.0\n"
        in client.get(address(page) + "support/?csv").getvalue().decode()
    )


def test_names_stay_text(client, editor):
    text = mould_cases().replace("treatment", "<script>x</script>")
    page = client.post(reverse("learning:new"), {"file": upload(text), "missing": "unknown"}, follow=True)
    report = client.post(address(page), reviewed(page), follow=True)
    assert all("&lt;script&gt;x" in each.text and "<script>x" not in each.text for each in (page, report))


def test_only_editors_reach_a_bases_pages(client, base, editor, make_base, make_user):
    report = address(learn(client, "expert", EXPERT, mould_cases()))
    improve = reverse("learning:improve", args=["moulds"])
    pages = [improve, improve + "tables/", report, report + "support/"]
    client.force_login(make_user("colleague", editor_of=base))
    assert {client.get(page).status_code for page in pages} == {200}
    for outsider in (make_user("evaluator", evaluator_of=base), make_user("other", editor_of=make_base(slug="other"))):
        client.force_login(outsider)
        assert {client.get(page).status_code for page in pages} == {403}
        assert {client.post(report + action).status_code for action in ("adopt/", "discard/", "again/")} == {403}
    assert client.get(report.replace("moulds", "other")).status_code == 404
    client.logout()
    assert {client.get(page).status_code for page in pages} == {302}


def test_an_upload_is_its_owners_alone(client, editor, make_user):
    client.post(reverse("learning:new"), {"file": upload(mould_cases()), "missing": "unknown"})
    client.force_login(make_user("other", is_staff=True))
    assert client.get(Proposal.objects.get().get_absolute_url()).status_code == 404
    client.force_login(make_user("visitor"))
    assert client.get(reverse("learning:new")).status_code == 302


def test_the_list_of_proposals_makes_a_fixed_number_of_queries(client, editor, django_assert_max_num_queries):
    for _ in range(4):
        learn(client, "expert", EXPERT, "soft,disease\nyes,blue\n")
    with django_assert_max_num_queries(10):
        assert client.get(reverse("learning:improve", args=["moulds"])).text.count("<td>Stored apples.csv") == 4


def test_sizes_keep_their_order_and_the_commonest_diagnosis_scores_as_zero_r(client, editor):
    """In every fold, the diagnosis that is held out is the rarest among the rest."""
    rows = [f"{['XL', 'S', 'L', 'M'][n % 4]},{['severe', 'mild', 'none'][n % 3]},d{n % 5}\n" for n in range(15)]
    fields = {"file": upload("size,rot,disease\n" + "".join(rows)), "missing": "unknown"}
    page = client.post(reverse("learning:new"), fields, follow=True)
    assert "S, M, L, XL" in page.text
    report = client.post(address(page), reviewed(page), follow=True).context["report"]
    draft = load_draft(KnowledgeBase.objects.get(slug="stored-apples")).by_key()
    assert (draft["size"].state_keys, draft["rot"].state_keys) == (["S", "M", "L", "XL"], ["none", "mild", "severe"])
    assert report["comparison"]["rows"][-1]["first"] == pytest.approx(0.2)


def test_a_finding_with_one_answer_does_not_lead_the_consensus(client, editor):
    text = "id,group,soft,spores,disease\n0,expert,yes,no,blue\n0,novice,no,no,blue\n"
    text += "".join(f"{n},{group},yes,,blue\n" for n in range(1, 6) for group in ("expert", "novice"))
    page = learn(client, "observers", OBSERVERS, text)
    assert [row["finding"] for row in page.context["groups"][0]["ranking"]] == ["soft", "spores"]
    assert "Too few answers" in page.text
