"""evotab ui, with the real server and a real browser."""

import re
import signal
import socket
from urllib.parse import urlsplit

import psutil


def test_the_pages_show_the_run_and_reach_no_other_host(light, browser, kill):
    light.evotab("run", "config.yaml", "--cores", 1)
    server = light.start("evotab", "ui", "--port", 0)
    try:
        address = re.search(r"http://127\.0\.0\.1:\S+", server.stdout.readline())[0]
        host, page, asked = urlsplit(address).netloc, browser.new_page(), []
        page.on("request", lambda request: asked.append(urlsplit(request.url)))
        page.route(lambda url: urlsplit(url).netloc != host, lambda route: route.abort())
        assert "default-src 'self'" in page.goto(address).headers["content-security-policy"]
        page.get_by_role("link", name="figures", exact=True).first.click(timeout=120_000)
        page.get_by_role("tab", name="Artifacts").click()
        page.get_by_text("record.json").first.wait_for()
        assert {url.netloc for url in asked if url.scheme.startswith("http")} == {host}
        telemetry = f"http://{host}/ajax-api/3.0/mlflow/ui-telemetry"
        assert page.request.get(telemetry).json()["disable_ui_telemetry"]
        sockets = psutil.Process(server.pid).net_connections()
        assert {end.ip for one in sockets for end in (one.laddr, one.raddr) if end} == {"127.0.0.1"}
        page.close()
        server.send_signal(signal.SIGINT)
        assert "Traceback" not in server.communicate(timeout=120)[0] and not server.returncode
    finally:
        kill(server)


def test_a_folder_without_a_store_and_a_busy_port_are_refused(light):
    assert "no mlflow.db" in light.evotab("ui", fails=True)
    assert not (light.path / "mlflow.db").exists()
    (light.path / "mlflow.db").write_text("not a database")
    assert "Cannot use MLflow" in light.evotab("ui", "--port", 0, fails=True)
    with socket.create_server(("127.0.0.1", 0)) as busy:
        assert "is in use" in light.evotab("ui", "--port", busy.getsockname()[1], fails=True)
