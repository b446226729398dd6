from django.contrib.auth.models import User
from django.core.management import BaseCommand, call_command
from shop.models import Product


class Command(BaseCommand):
    help = "Empty the database, then add three products and the user admin (password: shop-keeper-1)."

    def handle(self, **_options):
        call_command("migrate", run_syncdb=True, verbosity=0)
        call_command("flush", interactive=False, verbosity=0)
        User.objects.create_superuser("admin", "admin@example.test", "shop-keeper-1")
        for name, price in [("Kettle", 30), ("Teapot", 18), ("Mug", 6)]:
            Product.objects.create(name=name, price=price)
