"""The table that the Flask and FastAPI servers share."""

import os
import uuid

from sqlalchemy import create_engine
from sqlalchemy.orm import DeclarativeBase, Mapped, mapped_column

POSTGRES = "PG_PORT" in os.environ and f"postgresql+psycopg://postgres@127.0.0.1:{os.environ['PG_PORT']}/postgres"
engine = create_engine(POSTGRES or "sqlite:///alchemy.sqlite3")


class Base(DeclarativeBase):
    pass


class Note(Base):
    __tablename__ = "memo"
    id: Mapped[int] = mapped_column(primary_key=True)
    text: Mapped[str] = mapped_column(unique=True, default=lambda: f"private-{uuid.uuid4()}")


Base.metadata.create_all(engine)
