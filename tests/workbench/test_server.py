import re
import socket
import threading

import httpx
import pandas as pd
import pytest

from dubsar import (
    InputError,
    cluster_signs,
    edit_dates,
    open_workbench,
    predict_dates,
    sign_decisions,
)
from dubsar.api.dating_demo import write_demo_texts


def client(server):
    return httpx.Client(base_url=server.url, trust_env=False, timeout=60)


def test_it_answers_only_its_own_pages_and_serves_only_the_runs_images(run, serve):
    server = serve(run)
    assert server.url.startswith("http://127.0.0.1:")
    web, name = client(server), {"action": "name", "arguments": ["S001", "ka"]}
    port = server.url.rsplit(":", 1)[1]
    for headers in (
        {"host": f"elsewhere.test:{port}"},
        {"origin": "http://elsewhere.test"},
        {"origin": "null"},
        {"origin": "http://127.0.0.1:1"},
        {"sec-fetch-site": "cross-site", "sec-fetch-dest": "image"},
    ):
        assert web.get("/", headers=headers).status_code == 403
        assert web.post("/decide", json=name, headers=headers).status_code == 403
    assert (
        web.post(
            "/decide", content='{"action": "follow"}', headers={"content-type": "text/plain"}
        ).status_code
        == 403
    )
    assert sign_decisions(run).empty
    assert web.post("/decide", json=name, headers={"origin": server.url}).status_code == 200
    assert (
        "default-src 'self'"
        in web.get("/", headers={"host": f"localhost:{port}"}).headers["content-security-policy"]
    )

    token = pd.read_csv(run / "tokens.csv").token_id[1]
    assert web.get("/original", params={"token": token}).headers["content-type"] == "image/jpeg"
    for path in (
        "/crop/arrays.npz",
        "/original?token=run.json",
        "/exports/%2E%2E/run.json",
        "/static/%2E%2E/guard.py",
        "/fonts/OFL.txt",
    ):
        assert web.get(path).status_code == 404, path
    assert web.get("/against", params={"source": run / "tokens.csv"}).status_code == 404
    assert (
        web.post(
            "/decide", json={"action": "import", "arguments": [str(run / "tokens.csv")]}
        ).status_code
        == 400
    )


def test_no_acknowledged_edit_is_lost_when_it_is_killed(run, serve):
    server, acknowledged, enough = serve(run), [], threading.Event()

    def edit(sign):
        with client(server) as web, pytest.raises(httpx.TransportError):
            for number in range(10_000):
                answer = web.post(
                    "/decide", json={"action": "name", "arguments": [sign, f"{sign}-{number}"]}
                )
                acknowledged.append(answer.raise_for_status().json()["summary"])
                if len(acknowledged) > 40:
                    enough.set()

    editors = [threading.Thread(target=edit, args=[f"S00{n}"]) for n in (1, 2, 3)]
    for editor in editors:
        editor.start()
    assert enough.wait(120)
    server.kill()
    for editor in editors:
        editor.join()
    log = sign_decisions(run).decision.tolist()
    assert set(acknowledged) <= set(log)
    serve(run).stop()
    assert (
        f"Named S001 {pd.read_csv(run / 'signs.csv').name[0]}"
        == [d for d in log if "S001" in d][-1]
    )


def test_a_new_clustering_shows_without_a_restart(run, first_run, serve):
    web = client(serve(run))
    web.post(
        "/decide", json={"action": "name", "arguments": ["S001", "kept-name"]}
    ).raise_for_status()
    version = re.search(r'data-version="(\d+)"', web.get("/").text)[1]
    signs = cluster_signs(first_run.parent / "input", run, signs=40).signs
    page = web.get("/").text
    assert page.count('class="sign pick') == len(signs) > 30 and "kept-name" in page
    stale = web.post("/decide", json={"action": "undo", "seen": 1, "version": version})
    assert "made again" in stale.json()["problem"]


def test_what_cannot_be_served_is_refused(run, tmp_path):
    with pytest.raises(InputError, match="nothing to review"):
        open_workbench(tmp_path, browser=False)
    with (
        socket.create_server(("127.0.0.1", 0)) as taken,
        pytest.raises(InputError, match="cannot be used"),
    ):
        open_workbench(run, port=taken.getsockname()[1], browser=False)


def test_dates_from_the_shell_outlast_a_new_prediction(tmp_path):
    predict_dates(texts := write_demo_texts(tmp_path), run := tmp_path / "run")
    for arguments, message in (
        (["accept", "demo-8"], "no period to accept"),
        (["override", "demo-1", "Ur IIII"], "not one period"),
        (["override", "demo-1", "Ur III or OB"], "not one period"),
        (["override", "demo-9", "Ur III"], "no artifact demo-9"),
        (["merge"], "Write one of"),
    ):
        with pytest.raises(InputError, match=message):
            edit_dates(run, *arguments)
    edit_dates(run, "override", "DEMO 5", "demo-8", "Late Uruk (3500-3100 BC)")
    predict_dates(texts, run, force=True)
    assert edit_dates(run, "override", "demo-5", "jemdet nasr", overrule=True).overrules == [1]
    assert pd.read_csv(run / "confirmed.csv").period.tolist() == [
        "Uruk III",
        "Late Uruk (3500-3100 BC)",
    ]
    edit_dates(run, "undo", "1")
    assert pd.read_csv(run / "confirmed.csv").id.tolist() == ["demo-5"]
