"""Django's settings. Researchers set environment variables instead; docs/reference/server.md lists them."""

from datetime import timedelta
from pathlib import Path
from typing import Any

from django.http.request import split_domain_port

from credence import environment, logs

PACKAGE_DIR = Path(__file__).resolve().parent
# The wheel carries docs/, templates/ and static/ inside the package; a checkout keeps them beside it.
ASSETS_DIR = PACKAGE_DIR if (PACKAGE_DIR / "templates").is_dir() else PACKAGE_DIR.parent

DEBUG = environment.variable("CREDENCE_DEBUG").lower() in {"1", "true", "yes", "on"}
PUBLIC_URL = environment.public_url()
TRUSTED_PROXIES = environment.trusted_proxies()
RECRUITER_RULES = environment.variable("CREDENCE_RECRUITER_RULES")
PROLIFIC_API_URL = (environment.variable("CREDENCE_PROLIFIC_API_URL") or "https://api.prolific.com").rstrip("/")
PROLIFIC_APP_URL = (environment.variable("CREDENCE_PROLIFIC_APP_URL") or "https://app.prolific.com").rstrip("/")
DATA_DIR = environment.data_dir()
environment.keep_caches_writable(DATA_DIR)
SECRET_KEY = environment.secret_key(DATA_DIR)
SQLITE_DEFAULT = not environment.variable("DATABASE_URL")
DATABASES = {"default": environment.database(DATA_DIR)}
DEFAULT_AUTO_FIELD = "django.db.models.BigAutoField"

INSTALLED_APPS = [
    "unfold",
    "django.contrib.admin",
    "django.contrib.auth",
    "django.contrib.contenttypes",
    "django.contrib.sessions",
    "django.contrib.messages",
    "django.contrib.staticfiles",
    "rest_framework",
    "drf_spectacular",
    "axes",
    "credence",
    "experiments",
    "analysis",
]

MIDDLEWARE = [
    "credence.health.health_check",
    "credence.middleware.known_host",
    "django.middleware.security.SecurityMiddleware",
    "experiments.participation.middleware.participant_pages",
    "credence.static_files.StaticFiles",
    "experiments.admin.headers.content_security_policy",
    "django.middleware.clickjacking.XFrameOptionsMiddleware",
    "django.contrib.sessions.middleware.SessionMiddleware",
    "django.middleware.common.CommonMiddleware",
    "django.middleware.csrf.CsrfViewMiddleware",
    "django.contrib.auth.middleware.AuthenticationMiddleware",
    "credence.middleware.body_limits",
    "django.contrib.messages.middleware.MessageMiddleware",
    "axes.middleware.AxesMiddleware",
]

ROOT_URLCONF = "credence.urls"
WSGI_APPLICATION = "credence.wsgi.application"

TEMPLATES = [
    {
        "BACKEND": "django.template.backends.django.DjangoTemplates",
        "DIRS": [ASSETS_DIR / "templates"],
        "APP_DIRS": True,
        "OPTIONS": {
            "context_processors": [
                "django.template.context_processors.request",
                "django.contrib.auth.context_processors.auth",
                "django.contrib.messages.context_processors.messages",
            ],
        },
    },
    {
        "NAME": "participant",
        "BACKEND": "django.template.backends.jinja2.Jinja2",
        "DIRS": [ASSETS_DIR / "templates" / "participant"],
        "OPTIONS": {
            "environment": "credence.jinja.environment",
            "autoescape": True,
            "trim_blocks": True,
            "lstrip_blocks": True,
            "auto_reload": False,
        },
    },
]

STATIC_URL = "/static/"
STATICFILES_DIRS = [ASSETS_DIR / "static"]
WHITENOISE_USE_FINDERS = True
STORAGES = {
    "default": {"BACKEND": "django.core.files.storage.FileSystemStorage"},
    "staticfiles": {"BACKEND": "credence.static_files.VersionedStorage"},
}

LANGUAGE_CODE = "en"
TIME_ZONE = "UTC"
USE_TZ = True

# Addresses and HTTPS

ALLOWED_HOSTS = ["localhost", "127.0.0.1", "[::1]"]
if PUBLIC_URL:
    ALLOWED_HOSTS.append(split_domain_port(PUBLIC_URL.partition("://")[2])[0])
    CSRF_TRUSTED_ORIGINS = [PUBLIC_URL]
if PUBLIC_URL.startswith("https://"):
    SECURE_PROXY_SSL_HEADER = ("HTTP_X_FORWARDED_PROTO", "https")
    SECURE_SSL_REDIRECT = True
    SECURE_SSL_HOST = PUBLIC_URL.removeprefix("https://")
    SECURE_HSTS_SECONDS = 365 * 24 * 60 * 60
    SESSION_COOKIE_SECURE = True
    CSRF_COOKIE_SECURE = True

SILENCED_SYSTEM_CHECKS = [
    "axes.W006",  # It asks for throttling by IP address, which is never stored.
    "security.W005",  # HSTS for subdomains and
    "security.W021",  # HSTS preloading bind hosts that belong to the lab's institution.
]

# Signing in

AUTHENTICATION_BACKENDS = ["axes.backends.AxesStandaloneBackend", "django.contrib.auth.backends.ModelBackend"]
AUTH_PASSWORD_VALIDATORS = [
    {"NAME": "experiments.admin.lockouts.UnlockOnNewPassword"},
    {"NAME": "django.contrib.auth.password_validation.UserAttributeSimilarityValidator"},
    {"NAME": "django.contrib.auth.password_validation.MinimumLengthValidator"},
    {"NAME": "django.contrib.auth.password_validation.CommonPasswordValidator"},
    {"NAME": "django.contrib.auth.password_validation.NumericPasswordValidator"},
]
CSRF_FAILURE_VIEW = "experiments.admin.unsent_forms.csrf_failure"
LOGIN_URL = "admin:login"
LOGIN_REDIRECT_URL = "admin:index"

AXES_HANDLER = "credence.throttling.UsernameOnlyHandler"
AXES_LOCKOUT_PARAMETERS = ["username"]
AXES_FAILURE_LIMIT = 10
AXES_COOLOFF_TIME = timedelta(minutes=15)
AXES_LOCKOUT_TEMPLATE = "admin/accounts/locked.html"
AXES_RESET_COOL_OFF_ON_FAILURE_DURING_LOCKOUT = False
AXES_RESET_ON_SUCCESS = True
AXES_DISABLE_ACCESS_LOG = True
AXES_ENABLE_ADMIN = False

# Logs

LOGGING = logs.CONFIG

# The researcher's two doors

# A screen's form has a few fields for each of its options, and a list of countries has hundreds.
DATA_UPLOAD_MAX_NUMBER_FIELDS = 5_000
DATA_UPLOAD_MAX_NUMBER_FILES = 550  # A protocol, its spreadsheets and its media.
DATA_UPLOAD_MAX_MEMORY_SIZE = 5_000_000

UNFOLD: dict[str, Any] = {
    "SITE_TITLE": "Credence",
    "SITE_HEADER": "Credence",
    "SITE_URL": None,
    "SITE_ICON": lambda request: f"{STATIC_URL}panel/icon.svg",
    "SIDEBAR": {
        "navigation": [
            {
                "items": [
                    {
                        "title": "Studies",
                        "icon": "science",
                        "link": "/admin/",
                        "active": lambda request: request.path == "/admin/" or "/studies/" in request.path,
                    },
                    {"title": "New study", "icon": "add_circle", "link": "/admin/new/"},
                    {"title": "API tokens", "icon": "key", "link": "/admin/tokens/"},
                    {"title": "API reference", "icon": "code", "link": "/admin/api/"},
                    {"title": "Manual", "icon": "menu_book", "link": "/admin/manual/"},
                    {
                        "title": "Accounts",
                        "icon": "group",
                        "link": "/admin/accounts/",
                        "permission": "experiments.admin.accounts.is_superuser",
                    },
                ],
            },
        ],
    },
}

SPECTACULAR_SETTINGS = {
    "TITLE": "Credence API",
    "VERSION": "1",
    "COMPONENT_SPLIT_REQUEST": True,  # Otherwise an uploaded file is described as a URL.
    "ENUM_GENERATE_CHOICE_DESCRIPTION": False,
    "POSTPROCESSING_HOOKS": [],  # Leaves choices in place, where two fields named `state` can't collide.
}

REST_FRAMEWORK: dict[str, Any] = {
    # Tokens only: a researcher's admin session opens nothing here.
    "DEFAULT_AUTHENTICATION_CLASSES": ["experiments.api.authentication.DigestTokenAuthentication"],
    "EXCEPTION_HANDLER": "experiments.api.errors.handle",
    "URL_FORMAT_OVERRIDE": None,
    "DEFAULT_PERMISSION_CLASSES": ["rest_framework.permissions.IsAuthenticated"],
    "DEFAULT_RENDERER_CLASSES": ["rest_framework.renderers.JSONRenderer"],
    "DEFAULT_SCHEMA_CLASS": "experiments.api.openapi.ViewSchema",
}
