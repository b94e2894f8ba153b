import os

from django.core.wsgi import get_wsgi_application

from telltale.charsets import Request
from telltale.serving.threads import unlock_cached_properties

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "telltale.settings")
unlock_cached_properties()
application = get_wsgi_application()
application.request_class = Request
