"""Reading and editing a SQLite database."""

import sqlite3
from contextlib import closing


def sql(database, statement):
    with closing(sqlite3.connect(database)) as db, db:
        return db.execute(statement).fetchall()


def revision(database):
    return sql(database, "select * from alembic_version")[0][0]
