"""Upgrading, checking and copying the database."""

from contextlib import closing

from workbench.library.base import Base, Place
from workbench.store import Database


class Maintaining(Base):
    def upgrade(self) -> tuple[str, str]:
        """Migrate to this release's schema: `Library(path).upgrade()`. Gives the old and new revision."""
        return self.database.upgrade()

    def check(self) -> list[str]:
        """Whatever is wrong with the library. Empty if it is whole."""
        from workbench.store.checking import problems

        with self.database.reading() as db:
            return list(problems(db))

    def copy_to(self, where: Place) -> str:
        """Copy the library, even while others use it, to a new file or an empty database. Gives its name."""
        from workbench.store.copying import copy

        with closing(Database(where)) as target:
            copy(self.database, target, self.progress)
            return target.name
