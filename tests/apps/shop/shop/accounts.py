"""Sign up, verify by mail, invite, join."""

from django import forms
from django.contrib import messages
from django.contrib.auth import login
from django.contrib.auth.decorators import login_required
from django.contrib.auth.models import User
from django.core import signing
from django.core.mail import send_mail
from django.shortcuts import get_object_or_404, redirect, render

from shop import bugs
from shop.models import Invitation


class PasswordForm(forms.Form):
    password = forms.CharField(widget=forms.PasswordInput)


class SignUpForm(PasswordForm):
    email = forms.EmailField()
    field_order = ["email"]

    def clean_email(self):
        if User.objects.filter(username=self.cleaned_data["email"]).exists():
            raise forms.ValidationError("That address has an account already.")
        return self.cleaned_data["email"]


def _mail_link(request, to, subject, path):
    send_mail(subject, f"Open {request.build_absolute_uri(path)} to go on.", "shop@example.test", [to])


def sign_up(request):
    form = SignUpForm(request.POST or None)
    if not form.is_valid():
        return render(request, "shop/form.html", {"form": form, "title": "Sign up", "button": "Create account"})
    email = form.cleaned_data["email"]
    user = User.objects.create_user(email, email, form.cleaned_data["password"], is_active=False)
    _mail_link(request, email, "Verify your address", f"/verify/{signing.dumps(user.pk)}/")
    messages.success(request, "Check your mail")
    return redirect("/")


def verify(request, token):
    user = get_object_or_404(User, pk=signing.loads(token))
    user.is_active = True
    user.save()
    login(request, user)
    return redirect("/team/")


@login_required
def team(request):
    if request.method == "POST":
        invitation = Invitation.objects.create(sender=request.user, email=request.POST["email"])
        if not bugs.is_on("invitation-unsent"):
            _mail_link(request, invitation.email, "You are invited", f"/invite/{invitation.token}/")
        messages.success(request, "Invitation sent")
        return redirect("/team/")
    return render(request, "shop/team.html", {"invitations": request.user.invitation_set.all()})


def join(request, token):
    invitation, form = get_object_or_404(Invitation, token=token, joined=False), PasswordForm(request.POST or None)
    if not form.is_valid():
        return render(request, "shop/form.html", {"form": form, "title": "Join the team", "button": "Join"})
    login(request, User.objects.create_user(invitation.email, invitation.email, form.cleaned_data["password"]))
    invitation.joined = True
    invitation.save()
    messages.success(request, "Welcome to the team")
    return redirect("/team/")
