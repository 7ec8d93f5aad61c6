"""Tables and changes that nothing was tuned to. Every value is an SQL expression of the row's number n."""

from dataclasses import dataclass, field

HASH = "md5(cast(n as char(20)))"
ID = {"id": ("integer", "n")}
ORDER = {"customer_id": ("int", "n % 1000"), "status": ("varchar(20)", "'new'"), "amount": ("numeric(12,2)", "n % 99999 / 4.0"),
         "note": ("text", f"repeat({HASH}, 3)"), "placed": ("date", "'2026-03-01'")}


@dataclass
class Shape:
    """
    Of each 30 rows, the backlog updates and deletes so many, and adds so many new ones.
    `size` multiplies the number of rows. `constraints` are added to a target table that the user made.
    """

    name: str
    key: dict = field(default_factory=lambda: ID)
    values: dict = field(default_factory=lambda: ORDER)
    inserts: int = 20
    updates: int = 7
    deletes: int = 3
    size: float = 1
    tables: int = 1
    constraints: tuple = ()
    hot: bool = False
    toasted: bool = False

    @property
    def names(self):
        return [f"t{number}" for number in range(self.tables)]

    @property
    def keys(self):
        return ", ".join(self.key)

    def rows(self, scale):
        return max(30, int(30_000 * scale * self.size))

    def create(self, table):
        return f"create table {table}({declare(self.key | self.values)}, primary key({self.keys}))"

    def insert(self, database, table, first, last):
        return f"insert into {table} select {select(self.key | self.values)} from {database.numbers(first, last)}"

    def change(self, source, rows):
        """Makes the backlog, and lists its keys in the table dirty for the floor. Returns the number of changes."""
        if self.hot:
            source.run(f"insert into dirty select 'u', {select(self.key)} from {source.numbers(1, 1)}", "set synchronous_commit = off")
            source.run(*["update t0 set customer_id = customer_id + 1 where id = 1"] * rows)
            return rows
        last = rows + rows * self.inserts // 30
        kind = f"case when n > {rows} then 'i' when n % 30 < {self.updates} then 'u' else 'd' end"
        source.run(f"insert into dirty select {kind}, {select(self.key)} from {source.numbers(1, last)}"
                   f" where n > {rows} or n % 30 < {self.updates + self.deletes}")
        source.settle()
        for table in self.names:
            source.run(self.insert(source, table, rows + 1, last),
                       f"update {table} set customer_id = (customer_id + 1) % 1000 where {self.among('u')}",
                       f"delete from {table} where {self.among('d')}")
        return source.run("select count(*) from dirty")[0][0] * self.tables

    def among(self, action):
        return f"({self.keys}) in (select {self.keys} from dirty where action = '{action}')"


def declare(columns):
    return ", ".join(f"{name} {kind}" for name, (kind, _) in columns.items())


def select(columns):
    return ", ".join(value for _, value in columns.values())


ORDERS = Shape("orders")
SHAPES = [
    Shape("3 columns", values={name: ORDER[name] for name in ("customer_id", "status")}),
    Shape("200 columns", size=0.1, values={"customer_id": ORDER["customer_id"]} | {
        f"c{n}": ("int", f"n + {n}") if n % 2 else ("text", f"left({HASH}, 12)") for n in range(198)}),
    Shape("uuid key", key={"id": ("uuid", f"{HASH}::uuid")}),
    Shape("composite key", key={"region": ("text", "'region ' || n % 50"), "id": ("integer", "n / 50")}),
    Shape("1 MB values", size=0.0006, toasted=True, values={
        "customer_id": ORDER["customer_id"],
        "note": ("text", "(select string_agg(md5(n || '-' || k), '') from generate_series(1, 32768) k)")}),
    Shape("one hot row", size=0.2, hot=True),
    Shape("all updates", inserts=0, updates=30, deletes=0),
    Shape("all deletes", inserts=0, updates=0, deletes=30),
    Shape("500 tables", size=0.002, tables=500),
    Shape("foreign and unique keys", constraints=(
        "create table customer as select n as id from generate_series(0, 999) n", "alter table customer add primary key(id)",
        "alter table t0 add unique(note), add foreign key(customer_id) references customer")),
]
