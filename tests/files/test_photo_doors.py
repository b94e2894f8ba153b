"""Every page that takes photos stores those with harmless faults, names a damaged one, and keeps no original."""

import pytest
from django.core.files.storage import default_storage
from django.core.files.uploadedfile import SimpleUploadedFile
from django.urls import reverse
from PIL import ExifTags, Image

from asking.desks import set_desk
from diagnose.models import Photo
from diagnose.sessions import start_session
from evaluation.models import Study
from knowledge.core.copies import SIZES
from knowledge.picture_files import picture_path
from tests.files.test_photos import SMALL, TURNED, directory, saved, with_exif


def photos():
    avif = saved(SMALL, "AVIF")
    start = avif.index(b"mdat") + 4
    files = {
        "A text.jpg": with_exif(directory(TURNED, (ExifTags.Base.XResolution, 2, 3, b"72"))),
        "A damaged.avif": avif[:start] + b"\xff" * (len(avif) - start),
        "A xmp.jpg": with_exif(b"http://ns.adobe.com/xap/1.0/\0<x/>"),
        "A unended.jpg": with_exif(directory((ExifTags.Base.Orientation, 3, 1, b"\10")))[:-2],
    }
    return [SimpleUploadedFile(name, data) for name, data in files.items()]


def to_library(client, base, user):
    page = client.post(reverse("workbench:pictures", args=[base.slug]), {"photos": photos()}, follow=True)
    return page, [picture_path(picture.digest, SIZES[-1]) for picture in base.pictures.all()]


def to_case(client, base, user):
    address = reverse("cases:detail", args=[start_session(base.current, user).case.code])
    return client.post(address, {"photos": photos()}, follow=True), [photo.path for photo in Photo.objects.all()]


def to_study(client, base, user):
    client.post(reverse("evaluation:new-study", args=[base.slug]), {"title": "Class", "version": 1})
    fields = {"action": "specimen", "name": "A", "diagnosis": "blue", "pictures": photos()}
    page = client.post(Study.objects.get().get_absolute_url(), fields, follow=True)
    return page, [photo.path for photo in Photo.objects.all()]


def to_expert(client, base, user):
    set_desk(base, user, is_open=True, who="The advice service", delay="day")
    address = reverse("asking:ask", args=[start_session(base.current).token])
    return client.post(address, {"photos": photos()}, follow=True), [photo.path for photo in Photo.objects.all()]


def originals():
    names = default_storage.listdir("uploads")[1] if default_storage.exists("uploads") else []
    return {name for name in names if name.endswith((".jpg", ".avif"))}


@pytest.mark.parametrize("door", [to_library, to_case, to_study, to_expert])
def test_faulty_photos(client, base, make_user, door):
    client.force_login(user := make_user("ann", editor_of=base, evaluator_of=base))
    before = originals()
    page, paths = door(client, base, user)
    assert "A damaged.avif is not a picture" in page.text
    assert sorted(Image.open(default_storage.open(path)).size for path in paths) == [(20, 40), (20, 40), (40, 20)]
    assert originals() == before
