"""Translations in sheets and bundles: reading them, writing them, and importing over them."""

import io

import pytest
from PIL import Image

from knowledge.core.compiled import Compiled
from knowledge.core.translations import (
    declare_groups,
    declare_languages,
    source_of,
    status_of,
    translatable_parts,
    translate,
    translation_of,
)
from knowledge.files.exporting import template_workbook, write_base
from knowledge.files.replacing import keep_translations
from knowledge.files.sheets.writing import sheets_of
from tests.files.reading import imported, problems, xlsx, zipped
from tests.workbench import bases

GRID = "diagnosis,diagnosis@it,soft,colour\nblue,azzurra,often,green\ngrey,,rarely,white\n"
FINDINGS = "finding,question,question@it,Label @ DE,synonyms@it\nsoft,Is it soft?,È molle?,weich,molle; tenero\n"


def sheets(**files):
    return zipped({f"{name}.csv": text for name, text in ({"grid": GRID, "findings": FINDINGS} | files).items()})


def read(**files):
    return imported(sheets(**files), "base.zip").document


def every_translation(document):
    return {
        (place, field, language): (translation_of(part, field, language), status_of(part, field, language))
        for place, part in translatable_parts(document)
        for language, texts in part.translations.items()
        for field in texts
    }


@pytest.mark.parametrize(("language", "comma"), [("ar", "\u060c "), ("ja", "\u3001")])
def test_a_translated_list_may_have_the_commas_of_its_script(language, comma):
    heading = f"finding,values,values@{language},synonyms@{language}\n"
    row = f'colour,"green, white",G{comma}W,"hue{comma}""tint{comma}shade"""\n'
    document = read(findings=heading + row)
    colour = next(each for each in document.variables if each.key == "colour")
    assert [translation_of(state, "label", language) for state in colour.states] == ["G", "W"]
    assert translation_of(colour, "synonyms", language).splitlines() == ["hue", f"tint{comma}shade"]
    again = imported(write_base(document, ".xlsx").data, "base.xlsx").document
    assert every_translation(again) == every_translation(document)


def test_columns_and_rows_are_read_and_blanks_fall_back():
    about = "setting,value\nname,Moulds\nname@it,Muffe\n"
    base = Compiled(read(about=about, values="finding,value,value@it\ncolour,green,verde\n"))
    italian = base.in_language("it")
    assert sorted(base.languages) == ["de", "en", "it"]
    assert [italian.settings.name, *(each.name for each in italian.diagnoses)] == ["Muffe", "azzurra", "grey"]
    assert (italian.findings["soft"].question, italian.findings["soft"].name) == ("È molle?", "soft")
    assert base.names.answers({"tenero": "sì", "colour": "Verde"}) == {"soft": ("yes",), "colour": ("green",)}
    assert base.names.answers({"weich": "nein"}) == {"soft": ("no",)}
    assert base.names.diagnoses("Azzurra") == [0]


def test_the_plain_columns_may_be_in_another_language():
    findings = "finding,question,question@en\nsoft,Ist er weich?,Is it soft?\n"
    base = Compiled(read(about="setting,value\nlanguage,de\n", findings=findings))
    assert base.in_language("fr").findings["soft"].question == "Ist er weich?"
    assert base.in_language("en-GB").findings["soft"].question == "Is it soft?"


@pytest.mark.parametrize(
    ("files", "said"),
    [
        ({"findings": "finding,question@xx\nsoft,?\n"}, "“xx” is not a known language"),
        ({"findings": "finding,cost@it\nsoft,2\n"}, "the same in every language"),
        ({"findings": "finding,help@it,help@IT\nsoft,a,b\n"}, "twice"),
        ({"findings": "finding,question,question@en\nsoft,Soft?,Mushy?\n"}, "in this language too"),
        ({"diagnoses": "diagnosis,label@it\nblue,blu\n"}, "It is translated as"),
        ({"about": "setting,value\nslip@it,0.1\n"}, "the same in every language"),
    ],
)
def test_a_mistake_is_named_with_its_place(files, said):
    problem = problems(read, **files)
    assert said in problem
    assert ".csv" in problem


def test_a_finding_may_have_an_at_sign_in_its_name():
    document = imported("diagnosis,pH@25C\nblue,often\ngrey,rarely\n").document
    assert (document.variables[1].key, document.settings.languages) == ("pH@25C", [])


@pytest.mark.parametrize("extension", [".xlsx", ".zip"])
@pytest.mark.parametrize("make", [bases.staged, bases.clinic, lambda: imported(template_workbook(), "t.xlsx").document])
def test_every_translation_comes_back_and_still_knows_whether_it_is_out_of_date(make, extension):
    document = make()
    declare_groups(document.settings, (variable.group for variable in document.variables))
    for number, (_place, part) in enumerate(translatable_parts(document)):
        for field in (field for field in part.TEXTS if source_of(part, field)):
            translate(part, field, "pt-BR", f'=não, "{field}" {number}', outdated=number % 3 == 0)
    declare_languages(document)
    again = imported(write_base(document, extension).data, f"base{extension}").document
    assert every_translation(again) == every_translation(document)


def test_a_file_without_a_language_leaves_it_alone_and_what_it_rewords_goes_out_of_date():
    draft = read()
    rows = {"grid": [["diagnosis", "soft"], ["blue", "often"], ["grey", "never"]]}
    rows["findings"] = [["finding", "question", "question@it"], ["soft", "Is it very soft?", "È molle?"]]
    document = imported(xlsx(rows), "base.xlsx").document
    assert "nothing in German" in keep_translations(document, draft)[0]
    soft = document.by_key()["soft"]
    assert (status_of(soft, "label", "de"), status_of(soft, "question", "it")) == ("current", "outdated")
    assert translation_of(soft, "synonyms", "it") == ""


def test_a_translator_confirms_by_clearing_the_mark_or_changing_the_words():
    def marked(text, mark):
        return read(findings=f"finding,question,question@it,out of date\nsoft,Very soft?,{text},{mark}\n")

    statuses = []
    for document in (marked("Molle?", "question@it"), marked("Molle?", ""), marked("Molto molle?", "question@it")):
        keep_translations(document, marked("Molle?", "question@it"))
        statuses.append(status_of(document.by_key()["soft"], "question", "it"))
    assert statuses == ["outdated", "current", "current"]


def test_a_new_language_has_its_columns_waiting_in_the_workbook():
    document = bases.moulds()
    document.settings.languages = ["fr"]
    written = sheets_of(document)
    assert {"label@fr", "question@fr"} <= {*written["findings"][0]}
    assert ["label@fr" in written[name][0] for name in ("values", "diagnoses")] == [True, True]
    assert imported(write_base(document, ".xlsx").data, "base.xlsx").document.settings.languages == ["fr"]


def test_links_lists_of_values_and_captions_are_translated_where_they_stand():
    files = {
        "links.csv": "diagnosis,diagnosis@it,finding,finding@it,frequency\nflu,influenza,fever,febbre,often\n"
        "cold,,fever,,rarely\n",
        "findings.csv": 'finding,values,values@it\nfever,"yes, no","alta, assente"\n',
        "pictures.csv": "file,finding,caption,caption@it\nhot.png,fever,Hot,Caldo\n",
    }
    Image.new("RGB", (40, 40)).save(picture := io.BytesIO(), "PNG")
    document = imported(zipped(files | {"hot.png": picture.getvalue()}), "base.zip").document
    italian = Compiled(document).in_language("it")
    fever = italian.findings["fever"]
    assert [italian.diagnoses[0].name, fever.name, fever.states[0].name] == ["influenza", "febbre", "alta"]
    assert fever.pictures[0].caption == "Caldo"
    assert "Caldo" in sheets_of(document)["pictures"][1]


def test_the_languages_of_a_base_are_bounded():
    tags = "af ar bg ca cs cy da de el es et eu fa fi fr ga he hi hr hu id is it ja ko lt lv nl pl pt ro"

    def about(count):
        return "setting,value\nname,Moulds\n" + "".join(f"name@{tag},Muffe\n" for tag in tags.split()[:count])

    assert len(read(about=about(30)).settings.languages) == 30
    assert "translated into 30 languages" in problems(read, about=about(31))
