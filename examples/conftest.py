import pytest


@pytest.fixture(autouse=True)
def own_folder(tmp_path, monkeypatch):
    """assay.check saves its failures under the working folder."""
    monkeypatch.chdir(tmp_path)
