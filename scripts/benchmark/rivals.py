"""The backlog of each odd shape, beside the peers."""

from contenders import Bucardo, Debezium, PlainRoute, Spoor
from databases import Postgres
from peers import until_visible
from shapes import SHAPES, select
from wide import filled, user_made


def seconds(make, shape, rows):
    """From launch until the last change shows, less a launch with one change pending. Also the number of changes."""
    source, target = filled(make.engine, shape, rows), Postgres()
    user_made(target, shape)
    if make is Debezium and shape.toasted:
        # Or else its updates would lack the large values.
        source.run("alter table t0 replica identity full")
    contender = make(source, target, "tables: { dirty*: skip }") if make is Spoor else make(source, target)
    contender.tables = shape.names
    contender.install()
    source.settle()

    def until(n):
        key = f"select {select(shape.key)} from {source.numbers(n, n)}"
        return until_visible(contender, shape.insert(source, "t0", n, n), f"select 1 from t0 where ({shape.keys}) = ({key})")[0]

    launch = min(until(3 * rows + n) for n in (1, 2))
    changes = shape.change(source, rows)
    taken = until(3 * rows + 3) - launch
    assert all(source.checksum(table) == target.checksum(table) for table in shape.names), f"{make.name}'s copy differs"
    source.drop()
    target.drop()
    return max(0, taken), changes


def rivals(scale):
    """The plain route gets a hundredth of the rows, or it would take minutes for each shape."""
    for shape in SHAPES:
        results = [(make.name, *seconds(make, shape, shape.rows(size * scale)))
                   for make, size in [(Spoor, 10), (Bucardo, 10), (Debezium, 10), (PlainRoute, 0.1)]]
        yield f"backlog, {shape.name}", "; ".join(f"{name} {taken:.2f} s for {changes:,}" for name, taken, changes in results), ""
