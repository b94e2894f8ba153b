"""The root of the JSON API, and the one shape that every error takes."""

from typing import Any

from django.core.exceptions import BadRequest, SuspiciousOperation
from django.http import Http404, HttpRequest, HttpResponse
from django.http.multipartparser import MultiPartParserError
from django.views.decorators.cache import never_cache
from django.views.decorators.csrf import csrf_exempt
from ninja import NinjaAPI, Swagger
from ninja.errors import ValidationError
from ninja.parser import Parser
from pydantic_core import from_json

from diagnose.api import router as diagnose_router
from diagnose.api.callers import AnyCaller, SignedIn
from engine import InputError, UnknownName
from pages.languages.middleware import API_PARAMETER
from pages.senders import NoRoom
from surveillance.api import router as surveillance_router
from telltale.limits import too_busy

MOST_PROBLEMS = 20
# The reference fills in the examples, so that "Try it out" works as it stands.
PATH_PARTS = {
    "slug": {"description": "The base's short name, as `GET /kb` lists it.", "example": "apple-storage"},
    "token": {"description": "As given when the session or photo was made."},
    "code": {"description": "The case's short code, as `GET /cases` lists it."},
    "number": {"description": "The key's `id`, as `GET /keys` lists it."},
}
LANGUAGE = {
    "name": API_PARAMETER,
    "in": "query",
    "required": False,
    "schema": {"type": "string"},
    "description": "One of the base's `languages`, such as `it`, for its names and texts. Keys stay as they are.",
}
WORDED_PATHS = ("/kb", "/sessions")


class StrictParser(Parser):
    """Refuses what is not quite JSON (NaN, half a surrogate pair) and limits nesting, before any of it is used."""

    def parse_body(self, request: HttpRequest) -> Any:
        return from_json(request.body.removeprefix(b"\xef\xbb\xbf"), allow_inf_nan=False)


class Api(NinjaAPI):
    def get_openapi_schema(self, **options: Any) -> Any:
        """Ninja names a scheme after each class, and cannot say that a key is optional. A user has one kind of key."""
        schema = super().get_openapi_schema(**options)
        schemes = schema["components"]["securitySchemes"]
        schemes[SignedIn.__name__] = schemes.pop(AnyCaller.__name__)
        for operation in (operation for path in schema["paths"].values() for operation in path.values()):
            if operation.get("security") == [{AnyCaller.__name__: []}]:
                operation["security"] = [{SignedIn.__name__: []}, {}]
            for parameter in operation.get("parameters", ()):
                if parameter["in"] == "path":
                    parameter.update(PATH_PARTS.get(parameter["name"], {}))
        for operations in (each for path, each in schema["paths"].items() if any(p in path for p in WORDED_PATHS)):
            for operation in operations.values():
                operation.setdefault("parameters", []).append(LANGUAGE)
        return schema


api = Api(
    title="Telltale",
    version="1",
    description="Guided diagnosis. A public knowledge base needs no key; make one for the rest at /accounts/keys/.",
    urls_namespace="api",
    parser=StrictParser(),
    # The validator's badge would be fetched from another site, and deep links put a link inside every button.
    docs=Swagger(
        settings={"validatorUrl": None, "defaultModelsExpandDepth": 0, "deepLinking": False, "syntaxHighlight": False}
    ),
)
api.add_decorator(never_cache, mode="view")
api.add_router("", diagnose_router)
api.add_router("", surveillance_router)


def _refusal(request: HttpRequest, status: int, problems: list[str], **more: Any) -> HttpResponse:
    problems = problems[:MOST_PROBLEMS]
    return api.create_response(request, {"detail": " ".join(problems), "problems": problems, **more}, status=status)


@csrf_exempt
def no_such_call(request: HttpRequest, address: str) -> HttpResponse:
    return _refusal(request, 404, ["There is no such call. /api/v1/docs lists them all."])


@api.exception_handler(InputError)
def bad_input(request: HttpRequest, error: Any) -> HttpResponse:
    names = {"name": error.name, "nearest": error.nearest} if isinstance(error, UnknownName) else {}
    return _refusal(request, 422, [str(problem) for problem in error.problems], **names)


@api.exception_handler(NoRoom)
def no_room(request: HttpRequest, error: Any) -> HttpResponse:
    return too_busy(request, str(error.problems[0]), error.seconds)


@api.exception_handler(ValidationError)
def bad_shape(request: HttpRequest, error: Any) -> HttpResponse:
    return _refusal(request, 422, [f"{_place(each['loc'])}: {each['msg']}." for each in error.errors[:MOST_PROBLEMS]])


def _place(location: tuple[Any, ...]) -> str:
    """Without the name that the view gives to its body, which the caller never sees."""
    parts = (location[2:] if location[0] == "body" else location[1:]) or location[:1]
    return ".".join(str(part)[:100] for part in parts)


@api.exception_handler(Http404)
def missing(request: HttpRequest, error: Any) -> HttpResponse:
    return _refusal(request, 404, [str(error) or "Not found."])


@api.exception_handler(BadRequest)
@api.exception_handler(MultiPartParserError)
@api.exception_handler(SuspiciousOperation)
def unreadable(request: HttpRequest, error: Any) -> HttpResponse:
    return _refusal(request, 400, ["The request is malformed or too large. Check its encoding and its size."])
