import secrets

from django.conf import settings
from django.db import models


class Product(models.Model):
    name = models.CharField(max_length=80)
    price = models.PositiveIntegerField()

    def __str__(self):
        return self.name


class CartLine(models.Model):
    visitor = models.CharField(max_length=40)
    product = models.ForeignKey(Product, models.CASCADE)
    quantity = models.PositiveIntegerField(default=1)


class Order(models.Model):
    email = models.EmailField()
    total = models.PositiveIntegerField()


class Review(models.Model):
    product = models.ForeignKey(Product, models.CASCADE)
    text = models.CharField(max_length=200)


class Subscriber(models.Model):
    email = models.EmailField()


def new_token():
    return secrets.token_urlsafe(16)


class Invitation(models.Model):
    sender = models.ForeignKey(settings.AUTH_USER_MODEL, models.CASCADE)
    email = models.EmailField()
    token = models.CharField(max_length=40, default=new_token)
    joined = models.BooleanField(default=False)
