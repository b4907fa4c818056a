"""Tables on a database server."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

from qgis.core import QgsDataSourceUri, QgsException, QgsProviderConnectionException, QgsProviderRegistry

from ..sql import quoted_name

# What a connection raises: the first in QGIS 3.22, and the second later.
SERVER_ERRORS = QgsException, QgsProviderConnectionException


def connect(provider: str, uri: QgsDataSourceUri) -> Any:
    metadata = QgsProviderRegistry.instance().providerMetadata(provider)
    if metadata is None:
        raise QgsException(f"QGIS has no provider called {provider}")
    return metadata.createConnection(uri.connectionInfo(False), {})


@dataclass(frozen=True)
class PostgresTable:
    """One table has many addresses (host names, services, search paths), so the server says which it is."""

    database: str
    oid: int
    holds_its_own_rows: bool  # unlike a view, a foreign table or a part of a partitioned one


def find_postgres_table(uri: QgsDataSourceUri) -> PostgresTable | None:
    name = quoted_name(uri.schema(), uri.table()).encode().hex()
    rows = connect("postgres", uri).executeSql(
        "SELECT current_database()::text, oid::bigint, (relkind = 'r' AND NOT relhassubclass)::int "  # nosec B608
        f"FROM pg_class WHERE oid = to_regclass(convert_from(decode('{name}', 'hex'), 'UTF8'))"
    )
    return PostgresTable(rows[0][0], int(rows[0][1]), bool(int(rows[0][2]))) if rows else None
