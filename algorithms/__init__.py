"""The Processing tools.

The modules here and in `parameters` only declare things, and load with QGIS. The work is in `jobs`, which a tool
imports when it runs, so that QGIS starts without numpy and SciPy.
"""
