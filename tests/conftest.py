"""Makes the checkout importable as `spatial_clustering`, whatever its folder is called."""

import importlib.util
import os
import sys
from pathlib import Path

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
