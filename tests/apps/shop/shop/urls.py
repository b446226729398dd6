from django.contrib import admin
from django.contrib.auth.views import LoginView, LogoutView
from django.urls import path

from shop import accounts, store

urlpatterns = [
    path("", store.catalogue),
    path("products/<int:number>/", store.product),
    path("products/<int:number>/stock/", store.stock),
    path("cart/", store.cart),
    path("cart/add/<int:number>/", store.add_to_cart),
    path("cart/<int:number>/", store.change_line),
    path("cart/<int:number>/remove/", store.remove_line),
    path("checkout/", store.check_out),
    path("subscribe/", store.subscribe),
    path("contact/", store.contact),
    path("signup/", accounts.sign_up),
    path("verify/<token>/", accounts.verify),
    path("team/", accounts.team),
    path("invite/<token>/", accounts.join),
    path(
        "login/",
        LoginView.as_view(template_name="shop/form.html", extra_context={"title": "Log in", "button": "Log in"}),
    ),
    path("logout/", LogoutView.as_view()),
    path("admin/", admin.site.urls),
]
