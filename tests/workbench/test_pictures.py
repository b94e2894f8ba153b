from io import BytesIO

import pytest
from django.core.files.storage import default_storage
from django.core.files.uploadedfile import SimpleUploadedFile
from django.urls import reverse
from PIL import ExifTags, Image

from jobs.models import Job
from knowledge.core.copies import SIZES, clean_image
from knowledge.core.document import State
from knowledge.drafts import load_draft
from knowledge.models import KnowledgeBase
from knowledge.picture_files import picture_path
from knowledge.pictures import store_picture
from knowledge.publishing import publish
from knowledge.workbench.places import FileNames, places_in
from tests.workbench import bases
from tests.workbench.visitor import Page


def photo(shade=0, kind="JPEG", size=(40, 20), **options):
    buffer = BytesIO()
    Image.new("RGB", size, (shade % 15 * 17, shade // 15 * 17, 90)).save(buffer, kind, **options)
    return buffer.getvalue()


def located():
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = 6
    exif[ExifTags.Base.GPSInfo] = {ExifTags.GPS.GPSLatitudeRef: "N", ExifTags.GPS.GPSLatitude: (46.0, 30.0, 0.0)}
    return exif


def stored(digest, size=SIZES[-1]):
    with default_storage.open(picture_path(digest, size)) as file:
        return file.read()


def add(expert, base, files, credit=""):
    uploads = [SimpleUploadedFile(name, data) for name, data in files.items()]
    return expert.open("pictures", base).fill("photos", uploads).fill("Credit", credit).press("Add the photos")


def test_a_phone_photo_is_turned_and_loses_its_location_and_text_is_skipped(draft, expert):
    page = add(expert, draft, {"blue.jpg": photo(exif=located()), "x.jpg": b"just text"}, credit="The orchard")
    assert "x.jpg is not a picture" in page.text
    (picture,) = load_draft(draft).variables[0].states[0].pictures
    for size in SIZES:
        image = Image.open(BytesIO(stored(picture.digest, size)))
        assert (image.size, dict(image.getexif())) == ((20, 40), {})
    assert picture.credit == "The orchard"
    assert not [name for name in default_storage.listdir("uploads")[1] if name.endswith(".jpg")]


def test_real_camera_files_come_out_upright_small_and_bare(reference):
    for path in sorted((reference / "photos" / "camera").iterdir()):
        data = stored(store_picture(path.read_bytes(), path.name), 320)
        image = Image.open(BytesIO(data))
        assert max(image.size) == 320
        assert not any(chunk in data[:4096] + data[-4096:] for chunk in (b"EXIF", b"XMP ", b"ICCP"))
        if "landscape" in path.name or "portrait" in path.name:
            assert (image.width > image.height) == ("landscape" in path.name)


def test_a_stored_picture_keeps_its_digest_but_a_webp_with_metadata_does_not_keep_that():
    digest = store_picture(photo(), "a.jpg")
    assert store_picture(stored(digest), "again.webp") == digest
    assert b"EXIF" not in stored(store_picture(photo(kind="WEBP", exif=located()), "b.webp"))


def test_a_16_bit_scan_keeps_its_greys():
    buffer = BytesIO()
    Image.new("I;16", (4, 4), 32768).save(buffer, "PNG")
    assert clean_image(buffer.getvalue()).getpixel((0, 0)) == (128, 128, 128)


def test_200_photos_at_once_are_all_saved(draft, expert):
    page = add(expert, draft, {f"grey {number}.png": photo(number, "PNG") for number in range(200)})
    assert "Put in place: 200" in page.text
    assert (draft.pictures.count(), len(load_draft(draft).variables[0].states[1].pictures)) == (200, 200)
    assert Job.objects.get().status == "done"


@pytest.mark.parametrize(
    ("name", "place"),
    [
        ("Blue.JPG", "blue"),
        ("blue_02.jpg", "blue"),
        ("blue3.jpg", "blue"),
        ("Penicillium (1).heic", "blue"),
        ("size-small copy.png", "size: small"),
        ("large.jpg", "size: large"),
        ("size 1.jpg", "size: 1"),
        ("soft.jpg", "soft: yes"),
        ("soft_no.jpg", "soft: no"),
        ("cover.jpg", "Cover"),
        ("mould.jpg", None),
        ("blue sky.jpg", None),
        ("1.jpg", None),
        ("IMG_0919.jpg", None),
    ],
)
def test_a_file_name_finds_its_place_only_when_it_is_clear(name, place):
    document = bases.moulds()
    blue, grey = document.variables[0].states
    blue.synonyms, grey.synonyms = ["penicillium", "mould"], ["mould"]
    document.variables[2].states.append(State(key="1"))
    found = FileNames(places_in(document)).find(name)
    assert (found and found.name) == place


def test_attaching_by_hand_shortens_the_list_of_what_lacks_a_picture(draft, expert):
    page = add(expert, draft, {"IMG_1.jpg": photo()})
    assert "Still lacking a picture (7)" in page.text
    page = page.fill("picture", True).press("Attach the ticked pictures to size: small")
    assert "Still lacking a picture (6)" in page.text
    assert "size: small" not in expert.open("pictures", draft, show="lacking").text
    page.press("Take this picture off")
    assert not list(load_draft(draft).pictures())


def test_a_caption_reaches_the_draft_and_a_removed_picture_stays_in_its_version(draft, expert):
    add(expert, draft, {"blue.jpg": photo()})
    digest = draft.pictures.get().digest
    address = reverse("workbench:picture", args=[draft.slug, digest])
    expert.client.post(address, {"caption": "Late", "licence": "CC0"})
    assert [(each.caption, each.licence) for each in load_draft(draft).pictures()] == [("Late", "CC0")]
    publish(draft)
    Page(expert, expert.client.get(address)).press("Remove from the draft").confirm()
    assert not list(load_draft(draft).pictures())
    assert "blue.jpg" not in expert.open("pictures", draft).text.split("Library")[1].split("Removed pictures")[0]
    assert expert.client.get(reverse("picture", args=[draft.slug, digest, 320])).status_code == 200


def test_a_copy_and_a_bundle_bring_their_pictures(draft, expert):
    add(expert, draft, {"blue.jpg": photo()})
    expert.open("new").fill("Copy of", "moulds").fill("Name of your copy", "Copy").press("Make the copy")
    bundle = b"".join(expert.open("files", draft).press(".zip").response.streaming_content)
    expert.open("new").fill("File", SimpleUploadedFile("b.zip", bundle)).press("Preview the import").press("Import it")
    for base in KnowledgeBase.objects.exclude(pk=draft.pk):
        assert load_draft(base).variables == load_draft(draft).variables
        assert base.pictures.get().digest == draft.pictures.get().digest
    assert KnowledgeBase.objects.count() == 3


def test_a_credit_reaches_a_photo_that_is_uploaded_again_and_many_at_once(draft, expert):
    def credits():
        shown = sorted(picture.credit for picture in load_draft(draft).pictures())
        assert shown == sorted(draft.pictures.values_list("credit", flat=True))
        return shown

    add(expert, draft, {"blue.jpg": photo(1), "grey.jpg": photo(2), "soft.jpg": photo(3)})
    add(expert, draft, {"IMG_1.jpg": photo(1)}, credit="Orchard")
    add(expert, draft, {"blue.jpg": photo(1)})
    assert credits() == ["", "", "Orchard"]
    expert.open("pictures", draft).fill("Their credit", "Store").press("Credit all without")
    assert credits() == ["Orchard", "Store", "Store"]
    expert.open("pictures", draft).fill("Their credit", "Lab").fill("picture", True).press("Credit the ticked")
    assert credits() == ["Lab", "Orchard", "Store"]


@pytest.mark.parametrize(
    ("path", "place"),
    [
        ("Photos/blue/IMG_0042.jpg", "blue"),
        ("blue/2024/7.jpg", "blue"),
        ("size/large/a.jpg", "size: large"),
        ("size/small 2.jpg", "size: small"),
        ("grey/soft.jpg", "soft: yes"),
        ("Photos/IMG_0042.jpg", None),
    ],
)
def test_folders_are_hints_where_a_files_name_says_nothing(path, place):
    found = FileNames(places_in(bases.moulds())).find(path)
    assert (found and found.name) == place
