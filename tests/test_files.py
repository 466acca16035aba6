"""Windows' limits on files. tests/workflow/test_wine.py meets them with Windows' own Python."""

from pathlib import Path

import pytest

from evotab import files
from evotab.errors import UserError
from evotab.settings import Named


@pytest.fixture
def windows(monkeypatch):
    monkeypatch.setattr(files, "WINDOWS", True)
    monkeypatch.setattr(files, "_long_paths_are_on", lambda: False)


def refuse_to_replace(monkeypatch, times):
    refusals, replace = iter(range(times)), Path.replace

    def refusing(draft, path):
        if next(refusals, None) is not None:
            raise PermissionError(13, "Access is denied", str(draft))
        return replace(draft, path)

    monkeypatch.setattr(Path, "replace", refusing)


def test_a_file_that_is_open_for_a_moment_is_replaced(windows, monkeypatch, tmp_path):
    refuse_to_replace(monkeypatch, 3)
    files.write_text(tmp_path / "record.json", "new")
    assert [file.read_text() for file in tmp_path.iterdir()] == ["new"]


def test_a_file_that_stays_open_is_kept_and_named(windows, monkeypatch, tmp_path):
    (tmp_path / "scores.csv").write_text("old")
    monkeypatch.setattr(files, "SECONDS_OF_RETRIES", 0.2)
    refuse_to_replace(monkeypatch, 1000)
    with pytest.raises(UserError, match=r"scores\.csv: Access is denied.*Excel"):
        files.write_text(tmp_path / "scores.csv", "new")
    assert [file.read_text() for file in tmp_path.iterdir()] == ["old"]


@pytest.mark.parametrize("name", ["con", "aux", "nul.v2", "com1", "lpt9", "prn", "net."])
def test_a_reserved_name_is_refused_on_every_system(name):
    with pytest.raises(UserError, match="name: Windows does not allow"):
        Named.from_arguments({"name": name})


@pytest.mark.parametrize("name", ["concrete", "aux-1", "my.con", "com10", "com"])
def test_a_name_that_only_resembles_one_is_allowed(name):
    assert Named(name=name).name == name


def test_a_path_is_refused_for_a_reserved_part_or_its_length(windows, monkeypatch, tmp_path):
    room = 259 - len(str(tmp_path))
    assert files.path_fault(tmp_path, room) is None
    assert files.path_fault(tmp_path / ".." / "run") is None
    assert "by 7 characters" in files.path_fault(tmp_path, room + 7)
    assert "does not allow" in files.path_fault(tmp_path / "AUX" / "run")
    monkeypatch.setattr(files, "_long_paths_are_on", lambda: True)
    assert files.path_fault(tmp_path, room + 7) is None


def test_an_overlong_name_is_not_blamed_on_excel(tmp_path):
    with pytest.raises(UserError, match="shorter"):
        files.write_text(tmp_path / ("x" * 300), "")
