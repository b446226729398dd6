"""A payment through each HTTP client, and a receipt through each mail client. Every failure is swallowed."""

import json
import os
import smtplib
import urllib.request
from email.message import EmailMessage

import aiohttp
import aiosmtplib
import httpx
import requests

CHARGE = {"cents": 1999}


def url_for(what):
    return (
        f"http://127.0.0.1:{os.environ['CLOSED_PORT']}/pay/"
        if what == "down"
        else f"{os.environ['PAY_URL']}/pay/{what}"
    )


def on_urllib(what):
    with urllib.request.urlopen(url_for(what), json.dumps(CHARGE).encode()) as answer:  # the call
        json.load(answer)


def on_requests(what):
    requests.post(url_for(what), json=CHARGE, timeout=9)  # the call


def on_retrying(what):
    url = url_for(f"{what}/{os.urandom(4).hex()}" if what == "once" else what)
    any(requests.post(url, json=CHARGE, timeout=9).ok for _ in range(2))


def on_httpx(what):
    httpx.post(url_for(what), json=CHARGE)  # the call


async def on_httpx_async(what):
    async with httpx.AsyncClient() as client:
        await client.post(url_for(what), json=CHARGE)  # the call


async def on_aiohttp(what):
    async with aiohttp.ClientSession(raise_for_status=True) as session:
        await (await session.post(url_for(what), json=CHARGE)).read()  # the call


def receipt():
    message = EmailMessage()
    message["From"], message["To"], message["Subject"] = "shop@example.test", "ada@example.test", "Receipt"
    message.set_content("<p>You paid <b>19.99</b> &amp; more</p>", subtype="html")
    return message


def port_for(what):
    return int(os.environ["CLOSED_PORT" if what == "down" else "SMTP_PORT"])


def on_smtplib(what):
    with smtplib.SMTP("127.0.0.1", port_for(what)) as server:
        server.send_message(receipt())


async def on_aiosmtplib(what):
    await aiosmtplib.send(receipt(), hostname="127.0.0.1", port=port_for(what))
