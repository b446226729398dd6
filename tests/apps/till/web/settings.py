SECRET_KEY = "for tests"
DATABASES = {"default": {"ENGINE": "django.db.backends.sqlite3", "NAME": "till.db"}}
ALLOWED_HOSTS = ["*"]
ROOT_URLCONF = "pages"
