"""The Alembic environment and revisions of the library schema."""
