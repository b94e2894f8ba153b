"""The page on which a base is translated."""

import pytest

from knowledge import drafts
from knowledge.core.compiled import Compiled
from knowledge.core.translations import declare_languages, status_of, translate, translation_of
from knowledge.workbench import details
from knowledge.workbench.checks import run_checks
from knowledge.workbench.diff import difference
from knowledge.workbench.draft_texts import DraftTexts
from knowledge.workbench.translating import passages_of
from tests.workbench import bases

QUESTION = "soft, Question"


def moulds():
    document = bases.moulds()
    soft = document.variables[1]
    soft.question, soft.group, soft.synonyms = "Is it soft?", "Feel", ["mushy", "tender"]
    translate(soft, "question", "it", "È molle?")
    declare_languages(document)
    return document


@pytest.fixture
def draft(start):
    return start(moulds())


def soft(base):
    return drafts.load_draft(base).by_key()["soft"]


def reword(base, question):
    drafts.edit_draft(base, None, lambda document: details.edit_variable(document, "soft", {"question": question}, {}))


def test_only_what_people_read_is_listed():
    assert [(each.heading, each.source) for each in passages_of(bases.staged())] == [
        ("The knowledge base", "Staged moulds"),
        ("The knowledge base", "apple"),
        *[(name, name) for name in ("blue", "grey")],
        *[("stage", name) for name in ("early", "late")],
        ("spores", "spores"),
        *[("colour", name) for name in ("colour", "green", "white")],
    ]


def test_the_texts_that_are_kept_follow_every_edit(draft):
    def check():
        document = drafts.load_draft(draft)
        assert DraftTexts.of(draft, document.settings).passages == passages_of(document)

    check()
    reword(draft, "Does it give?")
    check()
    drafts.save_draft(draft, bases.staged(), None, "Replaced")
    check()
    drafts.edit_draft(draft, None, lambda document: setattr(document.settings, "subtypes", True) or "Learned")
    check()


def test_a_language_is_added_translated_and_told_in_the_history(expert, draft):
    page = expert.open("languages", draft).fill("New language", "Deutsch").press("Add the language")
    assert "From English into German" in page.text
    page.fill("blue, Name", "blau").fill("The group “Feel”, Name", "Gefühl").fill("soft, Synonyms", "matschig; weich")
    page = page.fill("size, small: Name", "klein").press("Save")
    german = Compiled(drafts.load_draft(draft)).in_language("de")
    assert (german.diagnoses[0].name, german.group_titles["Feel"]) == ("blau", "Gefühl")
    assert german.names.answers({"weich": "ja", "size": "klein"}) == {"soft": ("yes",), "size": ("small",)}
    assert "German de 8 missing" in page.text
    assert "Translated into German: Name of Feel, Name of blue" in expert.open("history", draft).text


def test_a_reworded_text_is_out_of_date_until_it_is_confirmed(expert, draft):
    reword(draft, "Is it very soft?")
    assert "translations" in [check.name for check in run_checks(drafts.load_draft(draft))[0]]
    page = expert.open("languages", draft, show="outdated").press("Save")
    assert "1 out of date" in page.text
    before = drafts.load_draft(draft)
    assert "1 out of date" not in page.fill("It is still right", True).press("Save").text
    (line,) = difference(before, drafts.load_draft(draft)).sections[0].lines
    assert (line.what, line.before, line.after) == ("Question in Italian", "out of date", "up to date")


def test_a_translation_of_a_text_that_changed_meanwhile_is_saved_as_out_of_date(expert, draft):
    page = expert.open("languages", draft)
    reword(draft, "Is it firm?")
    page.fill(QUESTION, "È tenera?").press("Save")
    assert (translation_of(soft(draft), "question", "it"), status_of(soft(draft), "question", "it")) == (
        "È tenera?",
        "outdated",
    )


def test_two_translators_keep_each_others_work(expert, colleague, draft):
    mine, theirs = (each.open("languages", draft, show="missing") for each in (expert, colleague))
    theirs.fill("soft, Name", "molle").fill("blue, Name", "azzurra").press("Save")
    page = mine.fill("soft, Name", "tenera").press("Save")
    assert (page.status, "Someone else changed this to “molle”" in page.text) == (422, True)
    page.fill("grey, Name", "grigia").press("Save")
    assert [each.name for each in Compiled(drafts.load_draft(draft)).in_language("it").diagnoses] == [
        "azzurra",
        "grigia",
    ]
    assert translation_of(soft(draft), "label", "it") == "molle"


def test_removing_a_language_saves_first_says_what_goes_and_can_be_undone(expert, draft):
    page = expert.open("languages", draft).fill("soft, Name", "molle")
    page = page.press("Remove Italian")
    assert "Translations into Italian that go: 2." in page.text
    page = page.confirm()
    assert (drafts.load_settings(draft).languages, soft(draft).translations) == ([], {})
    page.press("Undo")
    assert translation_of(soft(draft), "label", "it") == "molle"


def test_what_was_typed_brings_back_a_language_that_was_removed_meanwhile(expert, colleague, draft):
    page = expert.open("languages", draft).fill("soft, Name", "molle")
    colleague.open("languages", draft).press("Remove Italian").confirm()
    page.press("Save")
    assert (drafts.load_settings(draft).languages, translation_of(soft(draft), "label", "it")) == (["it"], "molle")


@pytest.mark.parametrize(
    ("box", "typed", "said"),
    [
        ("New language", "Elvish", "not a known language"),
        ("New language", "IT", "has Italian already"),
        ("Language of the base's own texts", "Elvish", "not a known language"),
        ("Language of the base's own texts", "Italian", "cannot be its own language too"),
    ],
)
def test_a_language_that_cannot_be_is_refused(expert, draft, box, typed, said):
    page = expert.open("languages", draft).fill(box, typed).press("Save")
    assert (page.status, said in page.text, page.field(box)["value"]) == (422, True, typed)


def test_the_base_can_say_its_own_language(expert, draft):
    expert.open("languages", draft).fill("Language of the base's own texts", "French").press("Save")
    assert drafts.load_settings(draft).language == "fr"
