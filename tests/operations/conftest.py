import pytest

from support.projects import MARCH, copy_of, invoke, only_stages, scores_csv, write
from support.steps import with_dagster


@pytest.fixture(scope="session")
def _march(tmp_path_factory):
    root = tmp_path_factory.mktemp("march")
    with only_stages(), with_dagster():
        invoke(root, "run", write(root / "first.csv", scores_csv()), "--as-of", MARCH)
    return root


@pytest.fixture
def project(_march, tmp_path, few_stages):
    """A project with one version, as of March, of six observations. Being a copy, it has also been moved."""
    return copy_of(_march, tmp_path / "pro'ject [1]*")
