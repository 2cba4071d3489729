from functools import partial

import pytest

from tests.translate.stand_in import translator_with


@pytest.fixture
def translator(monkeypatch, tmp_path):
    return partial(translator_with, monkeypatch, tmp_path)
