"""Makes the checkout importable as `spatial_clustering`, whatever its folder is called."""

import contextlib
import hashlib
import importlib.util
import itertools
import os
import sys
from pathlib import Path

import numpy as np
import pytest
from hypothesis import HealthCheck, settings

ROOT = Path(__file__).resolve().parents[1]

os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")
os.environ["PROJ_NETWORK"] = "OFF"  # conda turns it on, and PROJ then waits for datum grids
settings.register_profile(
    "seeded", derandomize=True, deadline=None, database=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")

spec = importlib.util.spec_from_file_location(
    "spatial_clustering", ROOT / "__init__.py", submodule_search_locations=[str(ROOT)]
)
sys.modules[spec.name] = importlib.util.module_from_spec(spec)
spec.loader.exec_module(sys.modules[spec.name])


@pytest.fixture
def same_everywhere(request):
    """Asserts that an array is what this test got on the other versions of QGIS, numpy and SciPy.

    `.ci/run` names one folder for all its runs. The first run to reach a test leaves its answer there.
    """
    folder, calls = os.environ.get("SHARED_ANSWERS"), itertools.count()
    if not folder:
        pytest.skip("this test compares the runs of .ci/run")

    def check(answer):
        path = Path(folder, f"{hashlib.sha256(request.node.nodeid.encode()).hexdigest()}-{next(calls)}.npy")
        # The runs go side by side. A link appears whole, and only once.
        draft = path.with_suffix(f".{os.getpid()}.npy")
        np.save(draft, answer)
        with contextlib.suppress(FileExistsError):
            os.link(draft, path)
        np.testing.assert_array_equal(answer, np.load(path))

    return check
