from django.contrib import admin
from django.contrib.auth.models import User
from django.db.models.signals import pre_save
from django.dispatch import receiver

from shop import bugs
from shop.models import Order, Product

admin.site.register([Product, Order])


@receiver(pre_save, sender=User)
def break_adding_users(instance, **_signal):
    if instance.pk is None and instance.is_active and not instance.email and bugs.is_on("admin-add-crashes"):
        raise RuntimeError("the user directory is down")
