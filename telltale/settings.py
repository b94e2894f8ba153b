"""The one settings file, fed by the environment. docs/settings.md describes each variable."""

import os
from importlib.util import find_spec
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

import dj_database_url

from telltale.environment import data_folder, listed, origins, secret_key, whole_number

env = os.environ.get

HOME = data_folder()
# A wheel holds the templates and static files inside this package; a checkout holds them beside it.
PACKAGE = Path(__file__).resolve().parent
ASSETS = PACKAGE if (PACKAGE / "static").is_dir() else PACKAGE.parent

DEBUG = env("TELLTALE_DEBUG") == "1"
SECRET_KEY = env("TELLTALE_SECRET_KEY") or secret_key(HOME)

# The address at which people reach the site, when that is not this machine's own.
SITE_URL = env("TELLTALE_URL", "").rstrip("/")
ALLOWED_HOSTS = ["localhost", "127.0.0.1", "[::1]", *listed("TELLTALE_HOSTS")]
if SITE_URL:
    if urlsplit(SITE_URL).scheme not in ("http", "https"):
        raise SystemExit(f"TELLTALE_URL is “{SITE_URL}”. Set it to an address like https://telltale.example.org.")
    ALLOWED_HOSTS.append(urlsplit(SITE_URL).hostname or "")
    CSRF_TRUSTED_ORIGINS = [SITE_URL]
HTTPS = SITE_URL.startswith("https://")
PROXIES = whole_number("TELLTALE_PROXIES", int(HTTPS))
if HTTPS:
    SECURE_PROXY_SSL_HEADER = ("HTTP_X_FORWARDED_PROTO", "https")
    SECURE_SSL_REDIRECT = SESSION_COOKIE_SECURE = CSRF_COOKIE_SECURE = True
    SECURE_HSTS_SECONDS = 365 * 24 * 3600
    SECURE_HSTS_INCLUDE_SUBDOMAINS = SECURE_HSTS_PRELOAD = True

INSTALLED_APPS = [
    "telltale",
    "surveillance",
    "evaluation",
    "asking",
    "diagnose",
    "knowledge",
    "jobs",
    "pages",
    "telltale.site.AdminConfig",
    "django.contrib.auth",
    "django.contrib.contenttypes",
    "django.contrib.sessions",
    "django.contrib.messages",
    "django.contrib.staticfiles",
    "django.contrib.humanize",
    "django.forms",
    "axes",
    "corsheaders",
    "django_htmx",
    "django_tasks_db",
    "ninja",
    "template_partials",
]

MIDDLEWARE = [
    "telltale.health.health_middleware",
    "django.middleware.security.SecurityMiddleware",
    "whitenoise.middleware.WhiteNoiseMiddleware",
    "corsheaders.middleware.CorsMiddleware",  # outside the limits, so that a script can read why it was refused
    "csp.middleware.CSPMiddleware",
    "pages.languages.middleware.Languages",  # outside the limits, whose refusals are translated
    "telltale.limits.RequestLimits",
    "telltale.budget.CpuBudget",
    "django.contrib.sessions.middleware.SessionMiddleware",
    "django.middleware.common.CommonMiddleware",
    "pages.stamps.Stamps",
    "django.middleware.csrf.CsrfViewMiddleware",
    "django.contrib.auth.middleware.AuthenticationMiddleware",
    "diagnose.embedding.Framing",
    "pages.resuming.SignInAgain",
    "pages.once.Once",  # outside the messages, so that a stored reply has their cookie
    "pages.resuming.KeptEntries",
    "django.contrib.messages.middleware.MessageMiddleware",
    "django.middleware.clickjacking.XFrameOptionsMiddleware",
    "axes.middleware.AxesMiddleware",
]

ROOT_URLCONF = "telltale.urls"
WSGI_APPLICATION = "telltale.wsgi.application"

TEMPLATES = [
    {
        "BACKEND": "pages.rendering.Templates",
        "NAME": "django",
        "DIRS": [ASSETS / "templates"],
        "APP_DIRS": True,
        "OPTIONS": {
            "context_processors": [
                "django.template.context_processors.request",
                "django.contrib.auth.context_processors.auth",
                "django.contrib.messages.context_processors.messages",
            ],
            "builtins": [
                "django.templatetags.i18n",
                "django.templatetags.static",
                "template_partials.templatetags.partials",
                "pages.templatetags.languages",
                "pages.templatetags.pages",
                "knowledge.templatetags.telltale",
            ],
        },
    }
]
FORM_RENDERER = "pages.forms.Renderer"

DATABASES: dict[str, Any] = {
    "default": dj_database_url.parse(env("DATABASE_URL", ""), conn_max_age=600, conn_health_checks=True)
    if env("DATABASE_URL")
    else {"ENGINE": "django.db.backends.sqlite3", "NAME": HOME / "telltale.sqlite3", "CONN_MAX_AGE": None}
}
if "sqlite" in DATABASES["default"]["ENGINE"]:
    DATABASES["default"]["OPTIONS"] = {
        # A deferred transaction that later needs to write fails at once instead of waiting its turn.
        "transaction_mode": "IMMEDIATE",
        "timeout": 60,
        "init_command": "PRAGMA journal_mode=WAL; PRAGMA synchronous=FULL; PRAGMA cache_size=-16000;",
    }
else:
    # A server that has vanished would otherwise hold each thread for over two minutes.
    DATABASES["default"].setdefault("OPTIONS", {}).setdefault("connect_timeout", 10)
DEFAULT_AUTO_FIELD = "django.db.models.BigAutoField"

STATIC_URL = "/static/"
STATICFILES_DIRS = [ASSETS / "static"]
# Files are served from where they were installed, so there is no collectstatic step.
WHITENOISE_USE_FINDERS = True
WHITENOISE_MAX_AGE = 600
MEDIA_ROOT = HOME / "files"
STORAGES: dict[str, Any] = {
    "default": {"BACKEND": "telltale.storage.Folder", "OPTIONS": {"allow_overwrite": True}},
    "staticfiles": {"BACKEND": "django.contrib.staticfiles.storage.StaticFilesStorage"},
}
if env("TELLTALE_S3_BUCKET"):
    if not (find_spec("storages") and find_spec("boto3")):
        raise SystemExit("TELLTALE_S3_BUCKET needs the s3 extra. Install it: pip install '.[s3]'")
    STORAGES["default"] = {
        "BACKEND": "telltale.bucket.Bucket",
        "OPTIONS": {"bucket_name": env("TELLTALE_S3_BUCKET"), "endpoint_url": env("TELLTALE_S3_ENDPOINT")},
    }

TASKS = {"default": {"BACKEND": "django_tasks_db.DatabaseBackend", "QUEUES": []}}  # any queue: see jobs/lanes.py
PERIODIC = [
    "surveillance.schedule.tick",
    "asking.schedule.tick",
    "jobs.removals.finish_removals",
    "telltale.housekeeping.tidy",
]
KEEP_DAYS = whole_number("TELLTALE_KEEP_DAYS", 0)  # 0 keeps sessions and records for ever

WEB_PROCESSES = whole_number("TELLTALE_PROCESSES", 0)  # 0 goes by the cores
COMPILED_CACHE_BYTES = whole_number("TELLTALE_CACHE_MB", 512) * 2**20
RATE_LIMIT = whole_number("TELLTALE_RATE_LIMIT", 3000)  # requests a minute from one address: 100 each for a class
# For visitors with no account: an hour's processor time and a day's room for one address, and the room for all.
CPU_SECONDS = whole_number("TELLTALE_CPU_SECONDS", 600)
ADDRESS_BYTES = whole_number("TELLTALE_ADDRESS_MB", 50) * 2**20
ANONYMOUS_BYTES = whole_number("TELLTALE_ANONYMOUS_MB", 4096) * 2**20
MAX_REQUEST_BYTES = 2 * 2**30  # 200 phone photos at once
MAX_ANONYMOUS_REQUEST_BYTES = DATA_UPLOAD_MAX_MEMORY_SIZE = 16 * 2**20
ASKING_BYTES = whole_number("TELLTALE_ASKING_MB", 4096) * 2**20  # of all the photos that were sent to experts
DATA_UPLOAD_MAX_NUMBER_FILES = 500
DATA_UPLOAD_MAX_NUMBER_FIELDS = 20_000

LOGIN_URL = "login"
LOGIN_REDIRECT_URL = LOGOUT_REDIRECT_URL = "home"
AUTHENTICATION_BACKENDS = ["axes.backends.AxesStandaloneBackend", "django.contrib.auth.backends.ModelBackend"]
AUTH_PASSWORD_VALIDATORS = [
    {"NAME": f"django.contrib.auth.password_validation.{name}Validator"}
    for name in ("UserAttributeSimilarity", "MinimumLength", "CommonPassword", "NumericPassword")
]
PASSWORD_RESET_TIMEOUT = 7 * 24 * 3600  # how long an invitation lasts
AXES_ENABLE_ADMIN = False  # `telltale axes_reset` lifts a pause
AXES_FAILURE_LIMIT = 5
AXES_COOLOFF_TIME = 0.25  # hours
# Locking by address alone would shut out a whole institute, and by name alone would let a stranger shut out anyone.
AXES_LOCKOUT_PARAMETERS = [["username", "ip_address"]]
AXES_CLIENT_IP_CALLABLE = "pages.senders.client_address"
AXES_RESET_ON_SUCCESS = True
AXES_LOCKOUT_TEMPLATE = "registration/locked_out.html"
AXES_DISABLE_ACCESS_LOG = True

CONTENT_SECURITY_POLICY = {
    "DIRECTIVES": {
        "default-src": ["'self'"],
        "img-src": ["'self'", "data:"],  # Pico draws its ticks and arrows as data: images
        "base-uri": ["'none'"],
        "form-action": ["'self'"],
        "frame-ancestors": ["'none'"],
        "object-src": ["'none'"],
    }
}

# The sites that may embed a public guide and call the API. With no cookies and no key, they are nobody there.
ALLOWED_SITES = CORS_ALLOWED_ORIGINS = origins("TELLTALE_ALLOWED_SITES")
CORS_URLS_REGEX = r"^/api/v1/"
CORS_ALLOW_HEADERS = ["content-type"]
CORS_ALLOW_METHODS = ["GET", "POST"]
CORS_EXPOSE_HEADERS = ["Retry-After"]

EMAIL_HOST = env("TELLTALE_SMTP_HOST", "")
EMAIL_PORT = whole_number("TELLTALE_SMTP_PORT", 587)
EMAIL_HOST_USER = env("TELLTALE_SMTP_USER", "")
EMAIL_HOST_PASSWORD = env("TELLTALE_SMTP_PASSWORD", "")
EMAIL_USE_SSL = bool(whole_number("TELLTALE_SMTP_IMPLICIT_TLS", int(EMAIL_PORT == 465)))
EMAIL_USE_TLS = not EMAIL_USE_SSL and env("TELLTALE_SMTP_TLS") != "0"
EMAIL_TIMEOUT = 20
DEFAULT_FROM_EMAIL = env("TELLTALE_MAIL_FROM", "telltale@localhost")
MAIL_CONFIGURED = bool(EMAIL_HOST)

LANGUAGE_CODE = "en-gb"
FORMAT_MODULE_PATH = "pages.formats"
TIME_ZONE = env("TELLTALE_TIME_ZONE", "UTC")

LOGGING = {
    "version": 1,
    "disable_existing_loggers": False,
    "formatters": {
        "safe": {"()": "telltale.logs.SafeFormatter", "fmt": "%(asctime)s %(levelname)s %(name)s %(message)s"}
    },
    "handlers": {"stderr": {"class": "logging.StreamHandler", "formatter": "safe"}},
    "root": {"handlers": ["stderr"], "level": "WARNING"},
    "loggers": {
        "django": {"handlers": [], "level": "WARNING"},
        "django_tasks": {"handlers": [], "level": "WARNING"},
        "django_tasks_db": {"handlers": [], "level": "WARNING"},
        "waitress.queue": {"level": "ERROR"},
        "telltale": {"level": "INFO"},
        "jobs.queue": {"level": "INFO"},
    },
}
