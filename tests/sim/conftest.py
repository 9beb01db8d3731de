import shutil

import pytest

from oarf import Project
from oarf.ontologies.examples import EXAMPLES


@pytest.fixture(scope="session")
def gear_shop(tmp_path_factory):
    """The gear shop with short runs, as a project. Hosts change only their own twin of it."""
    path = shutil.copy(EXAMPLES["gear-shop"], tmp_path_factory.mktemp("gear-shop") / "shop.ttl")
    path.write_text(path.read_text().replace("ordersPerRun 2500", "ordersPerRun 150"))
    project = Project(path)
    assert project.shop.orders_per_run == 150
    return project
