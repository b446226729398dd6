import os

SECRET_KEY = "back-end"
DEBUG = True
ROOT_URLCONF = "store"
INSTALLED_APPS = ["django_tasks", "django_tasks_db"]
USE_TZ = True
EMAIL_HOST, EMAIL_PORT = "127.0.0.1", int(os.environ["SMTP_PORT"])
TASKS = {"default": {"BACKEND": "django_tasks_db.DatabaseBackend"}}
DATABASES = {
    "default": {
        "ENGINE": "django.db.backends.postgresql",
        "NAME": "postgres",
        "USER": "postgres",
        "HOST": "127.0.0.1",
        "PORT": os.environ["PG_PORT"],
    }
}
