from pathlib import Path

import pytest

from fastca.storage.atomic import new_file, new_files


def files(folder):
    return {path.name: path.read_text() for path in folder.iterdir()}


def write_both(folder, text, then=lambda: None, **options):
    with new_files(folder, **options) as drafts:
        for name in "a", "b":
            (drafts / name).write_text(text)
        then()


def interrupt():
    raise KeyboardInterrupt


def test_a_result_replaces_only_its_own_files(tmp_path):
    for name in "a", "report", "mine":
        (tmp_path / name).write_text("old")
    write_both(tmp_path, "new", stale=["report"])
    assert files(tmp_path) == {"a": "new", "b": "new", "mine": "old"}


def test_an_interrupted_run_leaves_things_as_they_were(tmp_path):
    write_both(tmp_path, "old")
    for folder in tmp_path, tmp_path / "new":
        with pytest.raises(KeyboardInterrupt):
            write_both(folder, "new", interrupt)
    assert files(tmp_path) == {"a": "old", "b": "old"}


@pytest.mark.parametrize("failing", range(5))
def test_a_failed_rename_restores_the_earlier_result(tmp_path, monkeypatch, failing):
    earlier = {"a": "old", "report": "old"}
    for name, text in earlier.items():
        (tmp_path / name).write_text(text)
    calls, rename = iter(range(100)), Path.replace

    def replace(source, target):
        if next(calls) == failing:
            raise PermissionError
        return rename(source, target)

    monkeypatch.setattr(Path, "replace", replace)
    with pytest.raises(PermissionError):
        write_both(tmp_path, "new", stale=["report"])
    assert files(tmp_path) == earlier


def test_a_folder_in_the_way_is_not_destroyed(tmp_path):
    (tmp_path / "b").mkdir()
    with pytest.raises(IsADirectoryError):
        write_both(tmp_path, "new")
    assert [path.name for path in tmp_path.iterdir()] == ["b"]


def test_a_private_file_stays_private(tmp_path):
    path = tmp_path / "a"
    path.touch(0o600)
    mode = path.stat().st_mode
    with new_file(path) as draft:
        draft.write_text("new")
    assert (files(tmp_path), path.stat().st_mode) == ({"a": "new"}, mode)
