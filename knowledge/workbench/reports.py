"""What a job hands to a page: an import's preview, a review, the outcome of a batch. Cleared with old uploads."""

import re
import secrets
from typing import Annotated, TypeVar

from django.core.files.base import ContentFile
from django.core.files.storage import default_storage
from django.http import Http404
from pydantic import BaseModel, PlainSerializer, PlainValidator

from engine.messages import stored, worded

Report = TypeVar("Report", bound=BaseModel)
# Text that keeps its code and values through a report, where `str` would keep only its wording.
Worded = Annotated[str, PlainValidator(worded), PlainSerializer(stored)]


def keep_report(report: BaseModel, user_id: int, base_id: int | None) -> str:
    token = secrets.token_hex(16)
    content = ContentFile(report.model_dump_json(exclude_defaults=True).encode())
    default_storage.save(report_path(type(report), token, user_id, base_id), content)
    return token


def read_report(kind: type[Report], token: str, user_id: int | None, base_id: int | None) -> Report:
    """Only the user who asked for a report finds it, and only under the base that it is about."""
    if not (token.isascii() and token.isalnum() and len(token) == 32):
        raise Http404
    try:
        with default_storage.open(report_path(kind, token, user_id, base_id)) as file:
            return kind.model_validate_json(file.read())
    except FileNotFoundError:
        raise Http404 from None


def reports_about(base_id: int) -> list[str]:
    return _paths_like(rf"-{base_id}-\w{{32}}\.json$")


def reports_of_kind(name: str) -> list[str]:
    return _paths_like(rf"^{name}-.*\.json$")


def _paths_like(pattern: str) -> list[str]:
    try:
        names = default_storage.listdir("uploads")[1]
    except FileNotFoundError:
        return []
    return [f"uploads/{name}" for name in names if re.search(pattern, name)]


def report_path(kind: type[BaseModel], token: str, user_id: int | None, base_id: int | None) -> str:
    """A report that is renamed keeps its stored name as its `title`."""
    return f"uploads/{kind.model_config.get('title') or kind.__name__.lower()}-{user_id}-{base_id}-{token}.json"
