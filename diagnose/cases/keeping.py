"""Every write to a case but its confirmation: title, notes, photos and deletion."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager

from django.core.files.storage import default_storage

from diagnose.cases.photo_files import atomic_with_files, write_file
from diagnose.models import Case, Photo, new_token
from engine import InputError
from engine.messages import message as _
from jobs.progress import Cancelled
from jobs.registry import job
from jobs.removals import drop_uploads
from knowledge.core.copies import SIZES, clean_image, webp

MAX_TITLE = 200
MAX_NOTES = 20_000
MAX_PHOTOS = 200


def describe_case(case: Case, title: str, notes: str) -> None:
    case.title, case.notes = title, notes
    case.save(update_fields=["title", "notes"])


def add_photo(case: Case, data: bytes, name: str, caption: str = "", token: str = "") -> Photo:
    """The same `token` again replaces the photo."""
    return store_photo(case, bare_photo(data, name), name, caption, token)


def bare_photo(data: bytes, name: str) -> bytes:
    """The pixels alone, as they are stored: no place, time or file name."""
    return webp(clean_image(data, name), SIZES[-1])


def store_photo(case: Case, bare: bytes, name: str, caption: str = "", token: str = "") -> Photo:
    """For what `bare_photo` gave. That is slow, and this is quick enough for `atomic_with_files`."""
    if case.photos.exclude(token=token).count() >= MAX_PHOTOS:
        raise InputError(_("{name} was left out: a case holds {most} photos.", name=name, most=MAX_PHOTOS))
    with atomic_with_files():  # the row first, so that a job which is cancelled here leaves no file
        photo = Photo.objects.get_or_create(case=case, token=token or new_token(), defaults={"caption": caption})[0]
        write_file(photo, bare)
    return photo


@job("cases.add_photos")
def add_uploaded_photos(progress: Callable[..., None], case_id: int, caption: str, uploads: list[list[str]]) -> str:
    """A job. Each upload is [storage name, file name, token]; the tokens make it safe to repeat."""
    case, problems = Case.objects.get(pk=case_id), list[str]()
    for done, (stored, name, token) in enumerate(uploads):
        with taking_back(uploads):
            progress(done, len(uploads), name)
        if not default_storage.exists(stored):
            continue
        try:
            with default_storage.open(stored) as file:
                add_photo(case, file.read(), name, caption, token)
        except InputError as error:
            problems += error.problems
        # The original still carries the place where it was taken.
        drop_uploads(stored)
    if problems:
        raise InputError(*problems, _("Any other photos were added to the case."))
    return case.get_absolute_url()


@contextmanager
def taking_back(uploads: Sequence[Sequence[str]]) -> Iterator[None]:
    """A cancelled batch leaves none of its photos."""
    try:
        yield
    except Cancelled:
        Photo.objects.filter(token__in=[token for _stored, _name, token in uploads]).delete()
        raise


def remove_photo(photo: Photo) -> None:
    photo.delete()


def delete_case(case: Case) -> None:
    """With its sessions, logs, confirmations and photos."""
    case.delete()
