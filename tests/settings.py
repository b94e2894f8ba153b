"""The real settings, in a data folder that is thrown away, with jobs run on the spot."""

import atexit
import os
import shutil
import tempfile

os.environ["TELLTALE_HOME"] = tempfile.mkdtemp(prefix="telltale-test-")
atexit.register(shutil.rmtree, os.environ["TELLTALE_HOME"], ignore_errors=True)

from telltale.settings import *  # noqa: F403
from telltale.settings import DATABASES, HOME

RATE_LIMIT = ADDRESS_BYTES = ANONYMOUS_BYTES = 0
TASKS = {"default": {"BACKEND": "django_tasks.backends.immediate.ImmediateBackend", "QUEUES": []}}
PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher"]
WHITENOISE_AUTOREFRESH = True  # or every test client scans all static files
DATABASES["default"]["CONN_MAX_AGE"] = 0
if "sqlite" in DATABASES["default"]["ENGINE"]:
    # A file, so that the live server's threads each have a connection of their own.
    DATABASES["default"]["TEST"] = {"NAME": HOME / "test.sqlite3"}
    DATABASES["default"]["OPTIONS"]["init_command"] = "PRAGMA journal_mode=WAL; PRAGMA synchronous=OFF;"
