"""What the shop leaves to its worker."""

from django.core.mail import send_mail
from huey.contrib.djhuey import db_task

from shop import bugs
from shop.models import Order


@db_task()
def send_receipt(number):
    order = Order.objects.get(pk=-number if bugs.is_on("receipt-crashes") else number)
    send_mail("Your receipt", f"You paid {order.total}.", "shop@example.test", [order.email])
