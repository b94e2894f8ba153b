"""Records in, with a key for each source."""

from dataclasses import asdict
from datetime import date
from typing import Any

from django.http import HttpRequest
from ninja import Body, Field, Router, Schema
from ninja.security import HttpBearer

from diagnose.api.shapes import replies
from engine import InputError
from surveillance.analysis.model import Lens
from surveillance.analysis.single import examine, explanations
from surveillance.intake.loading import load_objects
from surveillance.models import Record, Source
from surveillance.sources import source_with_key
from surveillance.watches import watch_of

MAX_BATCH = 5000
EXAMPLE = {"id": "A-1041", "date": "2024-03-31", "findings": ["fever", "cough"], "district": "Harbour"}


class SourceKey(HttpBearer):
    def authenticate(self, request: HttpRequest, token: str) -> Source | None:
        return source_with_key(request.resolver_match.kwargs["slug"], token) if request.resolver_match else None


class Batch(Schema):
    records: list[dict[str, Any]] = Field(max_length=MAX_BATCH, examples=[[EXAMPLE]])


class RecordsReceipt(Schema):
    added: int
    replaced: int
    unchanged: int
    rejected: int
    rejections: list[str]
    dropped_columns: list[str]
    unknown: dict[str, int]


class RecordCause(Schema):
    diagnosis: str = Field(validation_alias="key")
    probability: float
    with_predictors: float | None = Field(validation_alias="sharpened")


class RecordExplanation(Schema):
    causes: list[str]
    probability: float


class RecordReceipt(RecordsReceipt):
    id: str
    date: date
    causes: list[RecordCause]
    explanations: list[RecordExplanation]
    unexplained: float


router = Router(auth=SourceKey(), tags=["surveillance"])


@router.post("/kb/{slug}/records", response=replies(RecordsReceipt), url_name="records")
def send_records(request: Any, slug: str, batch: Batch) -> dict[str, Any]:
    """Store a batch, each record with the fields of a row in a file. Rejected records are listed; the rest are kept."""
    return asdict(load_objects(request.auth, batch.records)[0])


@router.post("/kb/{slug}/record", response=replies(RecordReceipt), url_name="record")
def send_record(request: Any, slug: str, record: Body[dict[str, Any]]) -> dict[str, Any]:
    """Store one record, and return its likeliest causes."""
    receipt, stored = load_objects(request.auth, [record])
    if not stored:
        raise InputError(*receipt.rejections)
    watch = watch_of(request.auth.base)
    lens = Lens(watch)
    [(reference, content, _phrases)] = stored
    [examined] = examine(watch, lens, [Record(reference=reference, **content._asdict())])
    return asdict(receipt) | {
        "id": reference,
        "date": content.date,
        "causes": examined.causes,
        "explanations": [{"causes": names, "probability": p} for names, p in explanations(lens, examined)],
        "unexplained": examined.unexplained,
    }
