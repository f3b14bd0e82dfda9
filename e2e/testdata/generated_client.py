"""Generates a client of the API with openapi-python-client, and calls every operation with it.

SERVER is Atajo's address, and KEY an admin's key. The link "sale" has one click. ENDPOINT receives webhooks.
"""

import importlib
import json
import keyword
import os
import re
import subprocess
import sys
import tempfile
import typing
from io import BytesIO

import httpx

SERVER = os.environ["SERVER"]
TARGET = "https://shop.example/sale"


def generate(folder):
    # The generator formats its output with ruff, which is installed beside it.
    path = os.path.abspath("bin") + os.pathsep + os.environ["PATH"]
    command = [sys.executable, "-m", "openapi_python_client", "generate", "--fail-on-warning", "--meta", "none"]
    command += ["--url", SERVER + "/api/openapi.json", "--output-path", os.path.join(folder, "atajo")]
    subprocess.run(command, env={**os.environ, "PATH": path}, stdout=sys.stderr, check=True)
    sys.path.insert(0, folder)


folder = tempfile.TemporaryDirectory()
generate(folder.name)

from atajo import AuthenticatedClient  # noqa: E402
from atajo.models import ErrorModel, Statistics  # noqa: E402
from atajo.types import File  # noqa: E402

client = AuthenticatedClient(SERVER, token=os.environ["KEY"], raise_on_unexpected_status=True)
operations = {
    operation["operationId"]: operation
    for methods in httpx.get(SERVER + "/api/openapi.json").json()["paths"].values()
    for operation in methods.values()
}
called = set()  # of an operation's name and a format


def formats_of(name):
    for parameter in operations[name].get("parameters", []):
        if parameter["name"] == "format":
            return parameter["schema"]["enum"]
    return [None]


def generated_type(function, parameter):
    """Returns the generated class that a function takes for a parameter."""
    hint = typing.get_type_hints(function)[parameter]
    return next(option for option in typing.get_args(hint) or [hint] if ".models." in option.__module__)


def send(name, *path, body=None, format=None, **parameters):
    """Calls an operation, and returns the whole response."""
    module = re.sub(r"(?<=[a-z])(?=[A-Z])", "_", name).lower()
    tag = operations[name]["tags"][0].replace("-", "_")
    if keyword.iskeyword(tag):
        tag += "_"
    function = importlib.import_module(f"atajo.api.{tag}.{module}").sync_detailed
    if isinstance(body, dict):
        body = generated_type(function, "body").from_dict(body)
    if body is not None:
        parameters["body"] = body
    if format is not None:
        parameters["format_"] = generated_type(function, "format_")(format)
    return function(*path, client=client, **parameters)


def call(name, *path, **arguments):
    """Calls an operation that must succeed, and returns what the client has made of the answer."""
    response = send(name, *path, **arguments)
    assert response.status_code < 300, (name, response.content)
    assert not isinstance(response.parsed, ErrorModel), name
    assert (response.parsed is None) == (response.content == b""), name
    called.add((name, arguments.get("format")))
    return response.parsed


def download(name, *path, **arguments):
    """Is like call, for an answer that must be a file, and returns its bytes."""
    return call(name, *path, **arguments).payload.read()


def links():
    assert call("getCaller").name == "admin"
    first = call("createLink", body={"url": TARGET, "alias": "docs/setup", "tags": ["a"]}, idempotency_key="one")
    assert first.code == "docs/setup"
    plain = call("createLink", body={"url": TARGET + "/plain"})
    assert call("createLink", body={"url": TARGET + "/plain", "reuse": True}).code == plain.code
    results = call("createLinks", body={"links": [{"url": TARGET}, {"url": TARGET, "alias": "sale"}]}).results
    assert results[0].link.url == TARGET and results[1].error.code == "alias_taken"
    assert call("editLink", first.code, body={"title": "New"}, if_match='"1"').title == "New"
    assert call("getLink", first.code).version == 2
    assert len(call("listLinkVersions", first.code).items) == 2
    assert call("revertLink", first.code, body={"version": 1}).version == 3
    assert len(call("listLinks").items) == 4
    assert call("listTags").items[0].name == "a"
    bulk = call("changeLinks", body={"codes": [first.code, "none"], "addTags": ["b"], "set": {"title": "All"}})
    assert bulk.changed == 1 and bulk.errors[0].error.code == "not_found"
    assert call("changeLinks", body={"filter": {"tag": ["a", "b"]}, "delete": True, "dryRun": True}).matched == 1
    assert call("renameTag", "b", body={"name": "c"}).changed == 1
    assert call("deleteTag", "c").changed == 1
    assert call("listAuditEntries").items
    call("deleteLink", first.code)


def errors():
    missing = send("getLinkQR", "none")
    assert missing.status_code == 404 and missing.parsed.code == "not_found"
    assert send("deleteLink", "sale", if_match='"9"').parsed.code == "version_mismatch"
    assert send("createLink", body={"url": "sale"}).parsed.errors[0].location == "url"


def files():
    assert download("getLinkQR", "sale", format="png").startswith(b"\x89PNG")
    assert b"<svg" in download("getLinkQR", "sale", format="svg")
    assert call("importLinks", body=File(BytesIO(b"https://shop.example/imported"))).created == 1
    assert TARGET in call("exportLinks", format="csv")
    assert all(json.loads(line) for line in call("exportLinks", format="jsonl").splitlines())


def clicks():
    for name, path in [("getLinkStats", ["sale"]), ("getStats", [])]:
        statistics = call(name, *path, format="json")
        assert isinstance(statistics, Statistics) and statistics.clicks == 1
    assert "," in call("exportLinkStats", "sale")
    assert "," in call("exportStats")
    assert len(call("listLinkClicks", "sale").items) == 1
    assert len(call("listClicks").items) == 1
    assert len(call("getClickFeed").items) == 1
    assert json.loads(download("exportClicks", format="jsonl"))["code"] == "sale"
    assert len(download("exportClicks", format="csv").splitlines()) == 2
    parquet = download("exportClicks", format="parquet")
    assert parquet.startswith(b"PAR1") and parquet.endswith(b"PAR1")
    call("eraseLinkClicks", "sale")


def webhooks():
    hook = call("createWebhook", body={"url": os.environ["ENDPOINT"], "events": ["link.clicked"]})
    assert hook.secret
    assert call("testWebhook", hook.id).delivered
    assert len(call("listWebhookDeliveries", hook.id).items) == 1
    assert call("editWebhook", hook.id, body={"disabled": True}).disabled
    assert call("getWebhook", hook.id).id == call("listWebhooks").items[0].id
    call("deleteWebhook", hook.id)


def shares():
    share = call("createShare", body={"code": "sale"})
    assert "/-/shared/" in share.url
    assert call("listShares").items[0].id == share.id
    call("deleteShare", share.id)


def reports():
    httpx.post(SERVER + "/-/report", data={"link": "sale", "reason": "Spam"}).raise_for_status()
    report = call("listReports").items[0]
    assert call("getReport", report.id).reason == "Spam"
    assert call("editReport", report.id, body={"status": "dismissed"}).done.others_closed == 0


def accounts():
    call("createUser", body={"name": "ana"})
    assert len(call("listUsers").items) == 2
    call("editUser", "ana", body={"role": "admin"})
    assert call("getUser", "ana").role == "admin"
    call("linkIdentity", "ana", body={"issuer": "proxy", "subject": "ana"})
    call("unlinkIdentity", "ana")
    key = call("createKey", body={"user": "ana", "scope": "read"})
    assert call("listKeys", user="ana").items[0].id == key.id
    call("deleteKey", key.id)

    call("createTeam", body={"name": "old"})
    call("editTeam", "old", body={"name": "ads"})
    assert call("getTeam", "ads").name == call("listTeams").items[0].name
    call("setMember", "ads", "ana", body={"role": "viewer"})
    assert len(call("listMembers", "ads").items) == 1
    call("removeMember", "ads", "ana")
    call("transferTeamLinks", "ads", body={"transferTo": "admin"})
    call("transferUserLinks", "ana", body={"transferTo": "admin"})
    call("deleteTeam", "ads")
    call("deleteUser", "ana")


def makers():
    httpx.post(SERVER + "/api/links", json={"url": TARGET}).raise_for_status()
    maker = call("listMakers").items[0].maker
    assert call("listLinks", maker=maker).items[0].maker == maker
    assert call("stopMaker", maker, body={}).changed == 1
    assert call("getMaker", maker).refused
    assert not call("allowMaker", maker, body={"unlock": True}).refused


def settings():
    call("createDomain", body={"name": "go.example"})
    call("editDomain", "go.example", body={"rootUrl": TARGET})
    assert call("getDomain", "go.example").root_url == TARGET
    call("editDomain", "go.example", body={"appleAppSiteAssociation": {"applinks": {}}, "assetLinks": []})
    assert call("getDomain", "go.example").apple_app_site_association["applinks"] == {}
    assert call("listMisses", domain="go.example").items == []
    assert call("listDomains").items
    assert "no such name" in [certificate.last_error for certificate in call("listCertificates").items]
    call("retryCertificate", "go.example")
    call("deleteDomain", "go.example")
    call("blockHost", body={"host": "spam.example"})
    assert call("listBlockedHosts").items[0].host == "spam.example"
    call("unblockHost", "spam.example")
    blocked = call("blockUrl", body={"url": "https://forms.example/d/1"})
    assert call("listBlockedUrls").items[0].url == blocked.url
    call("unblockUrl", blocked.id)
    assert call("loadBlocklist", "feed", body=File(BytesIO(b"spam.example\n<p>\n"))).errors[0].line == 2
    assert call("getBlocklist", "feed").entries == call("listBlocklists").items[0].entries == 1
    assert call("listBlockedHosts", q="spam").items[0].host == "spam.example"
    call("deleteBlocklist", "feed")


for step in [links, errors, files, clicks, webhooks, shares, makers, reports, accounts, settings]:
    step()

left_out = {(name, format) for name in operations for format in formats_of(name)} - called
assert not left_out, f"call these too: {left_out}"
