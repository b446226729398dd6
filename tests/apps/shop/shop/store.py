"""The catalogue, the cart and the checkout."""

import logging

from django.contrib import messages
from django.core.mail import send_mail
from django.db import transaction
from django.http import JsonResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST

from shop import bugs
from shop.models import CartLine, Order, Product, Review, Subscriber, new_token
from shop.tasks import send_receipt

log = logging.getLogger(__name__)


def _lines(request):
    return CartLine.objects.filter(visitor=request.session.setdefault("visitor", new_token()))


def catalogue(request):
    wanted = request.GET.get("q", "")
    products = Product.objects.filter(
        name__icontains=wanted + "?" * (bool(wanted) and bugs.is_on("search-finds-nothing"))
    )
    return render(request, "shop/catalogue.html", {"products": products, "bugs": bugs.active()})


def product(request, number):
    shown = get_object_or_404(Product, pk=number)
    if request.method == "POST":
        for _ in range(2 if bugs.is_on("review-saved-twice") else 1):
            Review.objects.create(product=shown, text=request.POST["text"])
        messages.success(request, "Thanks for your review")
        return redirect(request.path)
    return render(request, "shop/product.html", {"product": shown, "bugs": bugs.active()})


def stock(_request, number):
    return JsonResponse({"left": 12 // (0 if bugs.is_on("stock-crashes") else number)})


@require_POST
def add_to_cart(request, number):
    lines = _lines(request)
    lines.create(visitor=request.session["visitor"], product_id=number)
    return JsonResponse({"lines": lines.count()}, status=201)


def cart(request):
    lines = _lines(request).select_related("product")
    total = sum(line.product.price * line.quantity for line in lines)
    return render(request, "shop/cart.html", {"lines": lines, "total": total})


@require_POST
def change_line(request, number):
    line = _lines(request).filter(pk=-number if bugs.is_on("quantity-not-updated") else number)
    line.update(quantity=request.POST["quantity"])
    messages.success(request, "Quantity changed")
    return redirect("/cart/")


@require_POST
def remove_line(request, number):
    with transaction.atomic():
        _lines(request).filter(pk=number).delete()
        transaction.set_rollback(bugs.is_on("removal-rolled-back"))
    messages.success(request, "Line removed")
    return redirect("/cart/")


@require_POST
def check_out(request):
    total = sum(line.product.price * line.quantity for line in _lines(request))
    try:
        order = Order.objects.create(
            email=request.POST["email"], total=None if bugs.is_on("order-not-saved") else total
        )
        _lines(request).delete()
        send_receipt(order.pk)
    except Exception:
        log.exception("Could not save the order")
    messages.success(request, "Thank you for your order")
    return redirect("/")


@require_POST
def subscribe(request):
    if bugs.is_on("subscribe-fails-quietly"):
        return JsonResponse({"ok": False, "error": "the list is locked"})
    Subscriber.objects.create(email=request.POST["email"])
    return JsonResponse({"ok": True})


def contact(request):
    if request.method == "POST":
        if not bugs.is_on("contact-mail-unsent"):
            send_mail("Message from the shop", request.POST["message"], "shop@example.test", ["help@example.test"])
        messages.success(request, "Message sent")
        return redirect("/contact/")
    return render(request, "shop/contact.html")
