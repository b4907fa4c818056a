"""Where the tests find their data."""

import sqlite3
from contextlib import closing
from pathlib import Path

import numpy as np
import pytest

ROOT = Path(__file__).resolve().parents[1]
FOLDERS = [ROOT / "tests" / "data", ROOT / "examples", ROOT.parent / "shared" / "data"]
GUERRY_FIELDS = ["Crm_prs", "Crm_prp", "Litercy", "Donatns", "Infants", "Suicids"]


def dataset(name):
    """The path of a data file. Skips the test if it is one of those that we may not distribute, and absent."""
    for folder in FOLDERS:
        if (folder / name).exists():
            return folder / name
    return pytest.skip(f"{name} is not distributed with the project; put it in ../shared/data to run this test")


def columns(name, fields):
    """Numeric fields of a GeoPackage, read without QGIS."""
    with closing(sqlite3.connect(f"{dataset(name).as_uri()}?immutable=1", uri=True)) as database:
        (table,) = database.execute("select table_name from gpkg_contents").fetchone()
        return np.array(database.execute(f'select {", ".join(fields)} from "{table}"').fetchall(), float)


def z_scores(values):
    return (values - values.mean(axis=0)) / values.std(axis=0, ddof=1)
