from io import BytesIO, StringIO
from zipfile import ZipFile

import pytest
from django.core.management import CommandError, call_command
from django.urls import reverse
from PIL import Image

from diagnose.offline import pack
from knowledge.pictures import add_picture
from knowledge.publishing import publish_document
from tests import bases


def export(slug, folder):
    errors = StringIO()
    call_command("export_guide", slug, folder, stdout=StringIO(), stderr=errors)
    return errors.getvalue()


def files_in(folder):
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def test_the_workbench_gives_the_same_site_as_the_command(base, make_user, client, tmp_path):
    assert export("moulds", tmp_path) == ""
    client.force_login(make_user("ada", editor_of=base))
    assert "/kb/moulds/guide.zip" in client.get(reverse("workbench:files", args=["moulds"])).text
    archive = ZipFile(BytesIO(client.get("/kb/moulds/guide.zip").getvalue()))
    assert {name: archive.read(name) for name in archive.namelist()} == files_in(tmp_path)


def test_another_export_drops_what_the_guide_no_longer_has_and_leaves_the_owners_files(base, tmp_path):
    document, image = bases.moulds(), BytesIO()
    Image.new("RGB", (40, 40), "blue").save(image, "PNG")
    document.settings.pictures, document.settings.languages = [add_picture(base, image.getvalue(), "a.png")], ["de"]
    publish_document("moulds", document)
    for own in ("CNAME", "index.old.html", "index.de.html.bak"):
        (tmp_path / own).write_text("guide.example.org")
    export("moulds", tmp_path)
    before = files_in(tmp_path).keys()
    publish_document("moulds", bases.moulds())
    export("moulds", tmp_path)
    picture = f"pictures/{document.settings.pictures[0].digest}.webp"
    assert before - files_in(tmp_path).keys() == {
        "index.de.html",
        "index.de.html.json",
        "index.de.html.webmanifest",
        picture,
    }
    assert (tmp_path / "CNAME").exists()


def test_someone_elses_front_page_is_not_overwritten(base, tmp_path):
    (tmp_path / "index.html").write_text("Our farm")
    with pytest.raises(CommandError, match="some other page"):
        export("moulds", tmp_path)
    assert files_in(tmp_path) == {"index.html": b"Our farm"}


def test_a_private_base_is_exported_with_a_warning(make_base, tmp_path):
    make_base(public=False)
    assert "not public" in export("moulds", tmp_path)


def test_a_base_whose_states_cannot_be_listed_is_refused(base, make_user, client, tmp_path, monkeypatch):
    monkeypatch.setattr(pack, "MAX_LISTED", 5)
    with pytest.raises(CommandError, match="too large to work out in a browser"):
        export("moulds", tmp_path)
    assert files_in(tmp_path) == {}
    client.force_login(make_user("ada", editor_of=base))
    assert client.get("/kb/moulds/guide.zip").status_code == 422
