"""The routes, who may take each, and what every request and answer must pass."""

import logging
import os
from collections.abc import Awaitable, Callable, Collection
from functools import partial
from importlib.resources import files
from urllib.parse import urlsplit

from starlette.applications import Starlette
from starlette.concurrency import run_in_threadpool
from starlette.datastructures import ImmutableMultiDict
from starlette.middleware import Middleware
from starlette.middleware.trustedhost import TrustedHostMiddleware
from starlette.requests import Request
from starlette.responses import PlainTextResponse, RedirectResponse, Response
from starlette.routing import Route

from oncochart.render.pages import render
from oncochart.web import associations, find, keeping, loads, patients, similar
from oncochart.web.door import Door
from oncochart.web.visit import TOLD, Visit, page
from warehouse.accounts import RESEARCHER, ROLES, STEWARD
from warehouse.errors import fault

log = logging.getLogger("oncochart")

View = Callable[[Visit], Response]
Answer = Callable[[Request, ImmutableMultiDict[str, str]], Response]

READERS = (STEWARD, RESEARCHER)
VIEWS: list[tuple[str, str, Collection[str], View]] = [
    ("GET", "/", ROLES, find.find),
    ("GET", "/add", ROLES, find.add),
    ("GET", "/saved", READERS, keeping.listing),
    ("GET", "/saved/open", READERS, keeping.reopen),
    ("POST", "/save", READERS, keeping.save),
    ("POST", "/saved/delete", READERS, keeping.delete),
    ("POST", "/export", READERS, keeping.export),
    ("POST", "/widen", READERS, keeping.widen),
    ("GET", "/patients", READERS, patients.listing),
    ("GET", "/patient", READERS, patients.chart),
    ("GET", "/reports", [STEWARD], patients.reports),
    ("GET", "/similar", READERS, similar.similar),
    ("GET", "/associations", READERS, associations.ranked),
    ("GET", "/pair", READERS, associations.pair),
    ("GET", "/loads", [STEWARD], loads.loads),
]
HEADERS = {
    "Content-Security-Policy": "default-src 'none'; style-src 'self'; script-src 'self'; "
    "connect-src 'self'; img-src data:; form-action 'self'; frame-ancestors 'none'; base-uri 'none'",
    "Cache-Control": "no-store",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}


def create_app(door: Door, origins: list[str]) -> Starlette:
    """`origins` are the addresses that browsers may use. The first is the one that is listened on."""
    site = _Site(door, origins)
    style = "".join(map(render, ("base.css", "marks.css", "workbench.css")))
    script = files("oncochart.web").joinpath("static", "workbench.js").read_text(encoding="utf-8")
    answers: list[tuple[str, str, Answer]] = [
        *((method, path, partial(site.view, roles, view)) for method, path, roles, view in VIEWS),
        ("POST", "/sign-in", site.sign_in),
        ("POST", "/sign-out", site.sign_out),
        ("GET", "/workbench.css", lambda *_: Response(style, media_type="text/css")),
        ("GET", "/workbench.js", lambda *_: Response(script, media_type="text/javascript")),
        ("GET", "/{rest:path}", partial(site.view, ROLES, _not_found)),
    ]
    hosts = [str(urlsplit(origin).hostname) for origin in origins]
    return Starlette(
        routes=[Route(path, site.guarded(one), methods=[method]) for method, path, one in answers],
        middleware=[Middleware(TrustedHostMiddleware, allowed_hosts=hosts, www_redirect=False)],
    )


class _Site:
    def __init__(self, door: Door, origins: list[str]) -> None:
        self.door, self.origins = door, origins
        # A browser sends a host's cookies to all of its ports.
        self.cookie = f"oncochart-{urlsplit(origins[0]).port}"
        self.secure = any(origin.startswith("https:") for origin in origins)

    def guarded(self, answer: Answer) -> Callable[[Request], Awaitable[Response]]:
        async def endpoint(request: Request) -> Response:
            origin, posted = request.headers.get("origin"), request.method == "POST"
            if (posted or origin) and origin not in self.origins:
                return PlainTextResponse("This request came from another site.", 403, HEADERS)
            given = await request.form(max_files=0) if posted else request.query_params
            fields = [(key, str(one).replace("\0", "")) for key, one in given.multi_items()]
            try:
                response = await run_in_threadpool(answer, request, ImmutableMultiDict(fields))
            except TOLD as error:
                log.error(str(error))
                message = "The database did not answer. The server's terminal says why."
                response = page("message.html", 503, title="No answer", message=message)
            except Exception as error:
                if os.environ.get("ONCOCHART_DEBUG"):
                    raise
                log.error(fault(error))
                message = "The server's terminal says where it happened."
                response = page(
                    "message.html", 500, title="A fault in the program", message=message
                )
            response.headers.update(HEADERS)
            return response

        return endpoint

    def view(
        self,
        roles: Collection[str],
        view: View,
        request: Request,
        fields: ImmutableMultiDict[str, str],
    ) -> Response:
        if "token" in fields:
            wrong = "That link is not the one that this server printed."
            return self._entered(self.door.by_token(fields["token"]), wrong)
        visitor = self.door.visitor(request.cookies.get(self.cookie, ""))
        if visitor is None:
            return page("sign_in.html", 401, message="")
        visit = Visit(visitor, request.url.path, fields)
        if visitor.role not in roles:
            message = f"This page is for the {' and the '.join(roles)}. You are signed in as {visitor.role}."
            if visitor.name is None:
                message += " To see it, start with: oncochart serve --steward"
            return visit.page("message.html", 403, title="Not for your role", message=message)
        try:
            return view(visit)
        except TOLD as error:
            return visit.page(
                "message.html", 400, title="That could not be done", message=str(error)
            )

    def sign_in(self, request: Request, fields: ImmutableMultiDict[str, str]) -> Response:
        key = self.door.by_password(fields.get("name", ""), fields.get("password", ""))
        return self._entered(key, "That name and password do not match.")

    def sign_out(self, request: Request, fields: ImmutableMultiDict[str, str]) -> Response:
        self.door.leave(request.cookies.get(self.cookie, ""))
        return RedirectResponse("/", 303)

    def _entered(self, key: str | None, refusal: str) -> Response:
        if key is None:
            return page("sign_in.html", 401, message=refusal)
        response = RedirectResponse("/", 303)
        response.set_cookie(self.cookie, key, httponly=True, samesite="lax", secure=self.secure)
        return response


def _not_found(visit: Visit) -> Response:
    return visit.page("message.html", 404, title="No such page", message="Check the address.")
