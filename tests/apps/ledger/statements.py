"""A schema with a trigger, a cascade and awkward types, and things to do to it. `{...}` differs by database."""

SCHEMA = """
create table users (id {serial}, name text not null, password text);
create table orders (
    id {serial}, user_id integer references users on delete cascade, total integer, price decimal(8, 2), note text,
    paid boolean, extra {json}, placed {time}, photo {blob});
create table stock (id {serial}, qty integer not null);
create table audit (id {serial}, what text);
create table tally (name text, amount integer);
create table tickets (code text primary key, seat integer) {keyed};
{trigger}
insert into users (name) values ('ada'), ('bob');
insert into orders (user_id, total) values (1, 10), (2, 20), (2, 30);
insert into stock (qty) values (5), (5), (5);
insert into tally values ('a', 1), ('a', 1), ('b', 2);
insert into tickets values ('x', 1);
"""
SPELLINGS = {
    "sqlite": {
        "serial": "integer primary key", "json": "text", "time": "text", "blob": "blob", "keyed": "without rowid",
        "trigger": "create trigger low after update on stock when new.qty = 0 begin insert into audit (what) values ('sold out'); end;",
    },
    "postgres": {
        "serial": "serial primary key", "json": "jsonb", "time": "timestamptz", "blob": "bytea", "keyed": "",
        "trigger": """
            create function low() returns trigger language plpgsql as $$ begin insert into audit (what) values ('sold out'); return new; end $$;
            create trigger low after update on stock for each row when (new.qty = 0) execute function low();
            create function book() returns void language sql as $$ insert into tickets values ('f', 9) $$;
            create schema archive; create table archive.orders (id serial primary key, total integer);""",
    },
}  # fmt: skip
ORDER = "insert into orders (user_id, total) values (?, ?)"
WORK = {
    "nothing": [],
    "order": [(ORDER, 1, 1999)],
    "cheap": [(ORDER, 1, 19)],
    "paid": [(ORDER, 1, 1999), ("update orders set paid = true where total = ?", 1999)],
    "undone": [(ORDER, 1, 1999), ("rollback",)],
    "sell": [("update stock set qty = qty - ? where id = ?", 1, 2)],
    "sell-all": [("update stock set qty = qty - 1",)],
    "sell-out": [("update stock set qty = ? where id = ?", 0, 2)],
    "same": [("update stock set qty = ? where id = ?", 5, 2)],
    "leave": [("delete from users where id = ?", 2)],
    "join": [("insert into users (name, password) values (?, ?)", "cy", "hunter2-hash")],
    "count": [("update tally set amount = 3 where name = 'b'",)],
    "count-again": [("insert into tally values ('a', 1)",)],
    "seat": [("update tickets set seat = ? where code = ?", 2, "x")],
    "bulk": [("insert into stock (qty) with recursive n(i) as (select 1 union all select i + 1 from n where i < 1500) select i from n",)],
    "types": [
        ("insert into orders (price, paid, extra, placed, photo) values (?, ?, ?, ?, ?)",
         "19.90", True, '{"tags": ["gift"], "box": {"size": 2}}', "2026-03-01 12:30:00+00:00", b"\x00\x01\x02"),
    ],
    "long": [("insert into orders (note) values (?)", "x" * 30_000)],
    "archive": [("insert into archive.orders (total) values (?)", 7)],
    "function": [("select book()",)],
    "empty": [("truncate stock",)],
    "reshape": [("alter table stock add column colour text",), (ORDER, 1, 1999)],
}  # fmt: skip
