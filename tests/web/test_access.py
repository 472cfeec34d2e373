"""Who gets in, and what they reach."""

import re
from urllib.parse import urlsplit

import psycopg2
import pytest
from starlette.testclient import TestClient

from oncochart.web.app import VIEWS, create_app
from oncochart.web.door import Door
from warehouse.database import parse_url
from warehouse.errors import InputError

ROUTES = [(method, path) for method, path, *_ in VIEWS]


def psql(site, name, password, statement):
    (login,) = (row[2] for row in site.steward.users().rows if row[0] == name)
    with psycopg2.connect(**parse_url(site.url) | {"user": login, "password": password}) as link:
        cursor = link.cursor()
        cursor.execute(statement)
        return cursor.fetchall()


def refused(client):
    return {path for method, path in ROUTES if path != "/associations"
            and client.request(method, path).status_code == 403}  # fmt: skip


def test_nothing_is_shown_without_the_token_or_a_password(bench):
    client = bench.client()
    assert urlsplit(bench.link).hostname == "127.0.0.1"
    assert {client.request(*route).status_code for route in ROUTES} == {401}
    assert client.get("/?token=gué55").status_code == 401
    for name, password in (("rae", bench.passwords["sam"]), ("ali", ""), ("nobody", "x")):
        assert client.post("/sign-in", data={"name": name, "password": password}).status_code == 401


def test_other_hosts_and_origins_are_refused(bench):
    client = bench.client(token=True)
    assert client.get("/", headers={"Host": "elsewhere.example"}).status_code == 400
    for origin in ("http://elsewhere.example", "http://127.0.0.1:1", "null", ""):
        answer = client.post("/export", data={"kind": "csv"}, headers={"Origin": origin})
        assert answer.status_code == 403
    assert client.post("/sign-out").status_code == client.get("/").status_code == 401


def test_roles_reach_their_own_pages(bench):
    assert refused(bench.client("sam")) == set()
    assert (
        refused(bench.client("rae")) == refused(bench.client(token=True)) == {"/reports", "/loads"}
    )
    counts_only = bench.client("ali")
    assert {
        path for method, path in ROUTES if counts_only.request(method, path).status_code != 403
    } == {"/", "/add"}


def test_the_aggregate_only_see_masked_counts_even_after_another_saw_true_ones(bench):
    def shown(name, *criteria):
        page = bench.client(name).get("/", params={"c": criteria, "under": "ER"}).text
        assert ("SELECT" in page) == (name == "rae")
        return re.search('id="count">([^<]*)', page)[1]

    rare = "age = 40"
    assert 0 < int(shown("rae", rare)) < 10 and shown("ali", rare) == "under 10"
    assert shown("rae", f"male or {rare}") != shown("rae", "male")
    assert shown("ali", f"male or {rare}") == shown("ali", "male")
    assert shown("ali", "male").startswith("About")


def test_one_patient_more_does_not_change_a_masked_count(demo):
    lone = demo.rows(
        "SELECT age_at_index FROM patient WHERE sex = 'M' AND age_at_index < 90 GROUP BY 1 HAVING count(*) = 1"
    )
    assert lone
    women = demo.warehouse.masked_counts("test", "female")["count"]
    for (age,) in lone:
        with_him = f"(female or age <= {age}) and (female or age >= {age})"
        assert demo.warehouse.masked_counts("test", with_him)["count"] == women


def test_psql_obeys_the_same_rule(bench):
    site, passwords = bench.site, bench.passwords
    assert psql(site, "rae", passwords["rae"], "SELECT count(*) FROM patient") == [(400,)]
    assert psql(site, "sam", passwords["sam"], "SELECT count(*) > 0 FROM identity.report") == [
        (True,)
    ]
    for name, statement in (
        ("rae", "TABLE identity.report"),
        ("sam", "DELETE FROM identity.audit"),
    ):
        with pytest.raises(psycopg2.errors.InsufficientPrivilege):
            psql(site, name, passwords[name], statement)
    assert {"name": "ali", "role": "aggregate-only", "login": None} in site.json("user", "list")


def test_views_of_patients_are_logged_by_user(bench):
    number = bench.site.patient
    bench.client("rae").get(f"/patient?patient={number}")
    bench.client("sam").get(f"/reports?patient={number}")
    log = [one for one in bench.site.steward.audit().records() if one["detail"] == str(number)]
    assert [(one["action"], one["who"][-4:]) for one in log[:2]] == [
        ("reports", "sam)"),
        ("patient", "rae)"),
    ]


def test_a_user_is_out_once_reset_or_removed_and_outlasts_a_restore(site, serving):
    password = site.cli("user", "add", "Kim", "--role", "researcher").stdout.strip()
    with pytest.raises(InputError, match="already"):
        site.steward.add_user("kim", "steward")
    with pytest.raises(InputError, match="name is a letter"):
        site.steward.add_user("x; DROP ROLE y", "steward")
    site.steward.backup(site.folder / "backup")
    site.steward.restore(site.folder / "backup", replace=True)
    with serving(site) as served:
        served.passwords["kim"] = password
        client = served.client("kim")
        assert "The warehouse is empty" in client.get("/").text
        served.passwords["kim"] = site.steward.reset_user("kim")
        assert client.get("/").status_code == 401
        client = served.client("kim")
        login = parse_url(site.url) | {"user": site.steward.users().rows[0][2]}
        site.steward.remove_user("kim")
        assert client.get("/").status_code == 401
        with pytest.raises(psycopg2.OperationalError):
            psycopg2.connect(**login | {"password": served.passwords["kim"]})


def test_the_network_needs_a_tls_proxy(site):
    assert "TLS proxy" in site.cli("serve", "--host", "0.0.0.0", status=2).stderr
    assert "https://" in site.cli("serve", "--public-url", "http://a.example", status=2).stderr


def test_behind_a_proxy_its_address_is_accepted_and_the_cookie_is_secure(site):
    public = "https://workbench.example.org"
    door = Door(site.warehouse._database, steward=False, seconds=30)
    app = create_app(door, ["http://127.0.0.1:8484", public])
    with TestClient(app, base_url=public, follow_redirects=False) as client:
        assert "Secure" in client.get(f"/?token={door.token}").headers["set-cookie"]
        assert client.get("/").status_code == 200
        assert (
            client.post("/save", data={"name": "a"}, headers={"Origin": public}).status_code == 303
        )
