"""Serving pictures."""

from django.core.files.storage import default_storage
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404
from django.utils.cache import patch_cache_control
from django.views.decorators.http import require_safe

from knowledge import access
from knowledge.core.copies import SIZES
from knowledge.models import KnowledgeBase
from knowledge.picture_files import picture_path

YEAR = 365 * 24 * 3600


@require_safe
def picture(request: HttpRequest, slug: str, digest: str, size: int) -> HttpResponse:
    base = get_object_or_404(KnowledgeBase, slug=slug, pictures__digest=digest)
    if size not in SIZES or not (access.allowed(request.user, base, access.VIEW) or access.admitted(request, base)):
        raise Http404
    response = stored_image(picture_path(digest, size))
    patch_cache_control(response, private=True, max_age=YEAR, immutable=True)
    return response


def stored_image(path: str) -> HttpResponse:
    try:
        with default_storage.open(path) as file:
            return HttpResponse(file.read(), content_type="image/webp")
    except FileNotFoundError:
        raise Http404 from None
