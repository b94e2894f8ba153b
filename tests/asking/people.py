"""A grower who asks and an editor who answers, each through the site's own pages."""

from io import BytesIO

from django.core.files.uploadedfile import SimpleUploadedFile
from django.test import Client
from PIL import ExifTags, Image

from asking.desks import set_desk
from asking.models import Enquiry
from diagnose.sessions import start_session
from tests.interview.writes import record_answer
from tests.site.forms import form_on

WHO = "The fruit advice service"
CAMERA = "Orchard Phone 9"


def open_desk(base, editor, is_open=True):
    set_desk(base, editor, is_open=is_open, who=WHO, delay="day")


def photo(name="apple.jpg", size=(120, 90)):
    """As a phone takes it: lying on its side, and saying where it was."""
    exif, file = Image.Exif(), BytesIO()
    exif[ExifTags.Base.Model], exif[ExifTags.Base.Orientation] = CAMERA, 6
    exif[ExifTags.IFD.GPSInfo] = {ExifTags.GPS.GPSLatitude: (46.0, 29.0, 53.0)}
    Image.new("RGB", size, "brown").save(file, "JPEG", exif=exif)
    return SimpleUploadedFile(name, file.getvalue(), "image/jpeg")


class Grower(Client):
    def __init__(self, base, user=None, **options):
        super().__init__(**options)
        if user:
            self.force_login(user)
        self.case_session = start_session(base.current, user)
        self.answer("soft", "yes")
        self.root = f"/s/{self.case_session.token}/"
        self.page = self.root + "ask/"

    def answer(self, finding, value):
        record_answer(self.case_session, finding, [value])

    def ask(self, note="It smells of cellar", **fields):
        return self.post(self.page, {"note": note, **fields})

    def send_from_outbox(self, **fields):
        return self.post(self.page, {"note": "From the store", **fields}, headers={"Outbox": "1"})

    def read(self, rest="ask/"):
        return self.get(self.root + rest, follow=True).text

    @property
    def enquiry(self):
        return Enquiry.objects.get(session=self.case_session)


class Editor(Client):
    def __init__(self, user):
        super().__init__()
        self.user = user
        self.force_login(user)

    def form(self, grower):
        return form_on(self, grower.enquiry.get_absolute_url(), "shown")

    def reply(self, grower, text="Take it out of the crate", **fields):
        return self.form(grower).send(self, {"text": text, **fields})

    def read(self, grower):
        return self.get(grower.enquiry.get_absolute_url()).text
