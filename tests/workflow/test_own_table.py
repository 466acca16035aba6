"""evotab run as a user meets it, on a table whose names look like markup."""

import base64
import io
import shutil
from pathlib import Path

import openpyxl
import pandas as pd
import pytest

ROOT = Path(__file__).parents[2]
SAMPLES = ROOT / "tests" / "samples"
NAMES = ["=1+1", "<b>bold</b>", "cost $x_1^$", "50% a&b_c {d}"]
OUT = "我的 results"
COMMAND = ("run", "试验 1.csv", "--target", " OUTCOME", "--effort", "quick", "--out", OUT)
WATCH_SOCKETS = """\
import sys

def watch(event, arguments):
    if event in ("socket.connect", "socket.getaddrinfo", "socket.sendto"):
        with open({log!r}, "a") as log:
            print(event, arguments, file=log)

sys.addaudithook(watch)
open({log!r}, "a").close()
"""


@pytest.fixture(scope="module")
def own(empty_folder):
    folder = empty_folder("own")
    shutil.copy(SAMPLES / "marked-up-names.csv", folder.path / "试验 1.csv")
    log = str(folder.path / "sockets.log")
    (folder.path / "sitecustomize.py").write_text(WATCH_SOCKETS.format(log=log))
    folder.said = folder.evotab(*COMMAND, PYTHONPATH=str(folder.path))
    return folder


@pytest.fixture(scope="module")
def page(own, browser):
    page = browser.new_page()
    page.heard = []
    page.on("console", lambda message: page.heard.append(message.text))
    page.on("pageerror", lambda error: page.heard.append(str(error)))
    page.on("request", lambda r: r.is_navigation_request() or page.heard.append(r.url[:80]))
    page.goto((own.path / OUT / "results/report.html").as_uri())
    return page


def downloads(page, ending):
    addresses = page.eval_on_selector_all(f"a[download$='{ending}']", "a => a.map(x => x.href)")
    assert addresses
    return [base64.b64decode(address.partition(",")[2]) for address in addresses]


def test_it_speaks_plainly_and_ends_with_the_scores_and_the_report(own):
    assert "outcome: Default network predicts held-out rows better than a guess" in own.said
    assert str(own.path / OUT / "results" / "report-without-rows.html") in own.said
    assert str(own.path / OUT / "results" / "report.html") in own.said
    assert not any(noise in own.said.lower() for noise in ("snakemake", "tensorflow", "warning"))


def test_it_opens_no_connection(own):
    assert own.read("sockets.log") == b""


def test_the_page_is_whole_and_silent_offline(page):
    widths = page.eval_on_selector_all("img", "images => images.map(image => image.naturalWidth)")
    assert len(widths) >= 10
    assert min(widths) > 0
    assert page.heard == []
    assert page.evaluate("document.documentElement.scrollWidth <= window.innerWidth")
    assert page.pdf().startswith(b"%PDF")


def test_chinese_shows_in_the_bundled_font(page):
    assert "试验" in page.inner_text("h1")
    assert page.evaluate("document.fonts.load('1em Bundled', '试验').then(f => f.length)") == 1


def test_it_opens_with_the_answer(page):
    answer = page.inner_text("#answer")
    assert "better than a guess" in answer
    assert "evolution" in answer.lower()


def test_names_stay_text_in_the_page(page):
    text = page.inner_text("body")
    assert all(name in text for name in (*NAMES, "<i>pass</i>", "=2+2"))
    assert page.locator("b, i, script").count() == 0


def test_names_stay_text_in_the_downloads(page):
    books = [openpyxl.load_workbook(io.BytesIO(file)) for file in downloads(page, ".xlsx")]
    cells = [cell for book in books for row in book.active.iter_rows() for cell in row]
    assert "=1+1" in {cell.value for cell in cells}
    assert not any(cell.data_type == "f" for cell in cells)
    for file in downloads(page, ".csv"):
        table = pd.read_csv(io.BytesIO(file), header=None, dtype=str, keep_default_na=False)
        assert not table.stack().str.startswith("=").any()
    latex = b"".join(downloads(page, ".tex")).decode()
    assert r"50\% a\&b\_c \{d\}" in latex
    assert r"cost \$x\_1\textasciicircum{}\$" in latex


def test_the_saved_model_predicts_alike_from_the_command_and_from_mlflow(own):
    own.evotab("predict", OUT, "试验 1.csv", "--out", "predicted.xlsx")
    predicted = pd.read_excel(own.path / "predicted.xlsx", engine="calamine")
    assert set(predicted["outcome (predicted)"]) == {"=2+2", "<i>pass</i>"}
    client, runs = own.mlflow(f"sqlite:///{(own.path / OUT / 'mlflow.db').as_posix()}")
    run = next(run for run in runs if run.info.run_name == "default")
    logged = client.get_logged_model(
        client.get_run(run.info.run_id).outputs.model_outputs[0].model_id
    )
    from mlflow.pyfunc import load_model

    theirs = load_model(logged.artifact_location).predict(predicted[NAMES])
    assert list(theirs["outcome (predicted)"]) == list(predicted["outcome (predicted)"])


def test_the_mlflow_pages_show_runs_curves_and_figures(own, browser, mlflow_server):
    server = mlflow_server(own, f"{(own.path / OUT / 'mlflow.db').as_posix()}")
    with server.running():
        runs = {run.info.run_name: run.info for run in own.mlflow(server.uri)[1]}
        page = browser.new_page()
        page.route(lambda url: not url.startswith(server.uri), lambda route: route.abort())
        experiment = f"{server.uri}/#/experiments/{runs['bp'].experiment_id}/runs"
        page.goto(experiment)
        page.get_by_role("link", name="finetune").wait_for()
        page.goto(f"{experiment}/{runs['bp'].run_id}")
        page.get_by_text("test_accuracy", exact=True).wait_for()
        page.goto(f"{experiment}/{runs['bp'].run_id}/model-metrics")
        page.get_by_text("training_loss", exact=True).wait_for()
        page.goto(f"{experiment}/{runs['figures'].run_id}/artifacts/comparison.png")
        page.wait_for_function("[...document.images].some(image => image.naturalWidth > 1000)")


def test_an_edited_config_is_used_and_never_overwritten(own):
    own.edit("dpi: 200", "dpi: 200  # mine", f"{OUT}/config.yaml")
    edited = own.read(f"{OUT}/config.yaml")
    assert "Using your edited" in own.evotab(*COMMAND)
    assert "stays as it is" in own.evotab(*COMMAND, "--seed", 3, fails=True)
    assert own.read(f"{OUT}/config.yaml") == edited


def test_a_results_folder_of_the_users_is_left_alone(light):
    (light.path / "out/results").mkdir(parents=True)
    (light.path / "out/results/metrics.csv").write_text("mine")
    assert "did not write" in light.evotab("run", "iris.csv", "--out", "out", fails=True)
    assert "did not write" in light.snakemake("-d", "out", fails=True)
    assert light.read("out/results/metrics.csv") == b"mine"


def test_a_misspelt_target_is_refused_before_anything_is_written(light):
    said = light.evotab("run", "iris.csv", "--target", "specie", "--out", "out", fails=True)
    assert 'Did you mean "species"?' in said
    assert not (light.path / "out").exists()
