import pytest

from auditor.data.load import load_sample
from auditor.data.options import SampleOptions


@pytest.fixture
def write(tmp_path):
    def write(content, name="preds.csv"):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return write


@pytest.fixture
def load(write):
    """The sample of a file with this content."""
    return lambda content, **options: load_sample(write(content), SampleOptions(**options))
