"""The library's database: the only code that knows SQL.

Each module's functions take the `Transaction` that `Database.reading` or `Database.writing` gives.
"""

from sqlalchemy import Connection as Transaction

from workbench.store.database import Database

__all__ = ["Database", "Transaction"]
