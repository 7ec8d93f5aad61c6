"""The backlog that the benchmarks of every source share."""

import random
from collections.abc import Callable, Iterator

ROWS_PER_TRANSACTION = 100


def generate_transactions(
    row_count: int, change_count: int, build_insert: Callable[[int, int], str], update_sql: str
) -> Iterator[str]:
    """Yields shuffled statements of 100 rows: 20 inserts to 7 updates to 3 deletes, on random live keys."""
    generator = random.Random(1)
    live_keys, last_key = list(range(1, row_count + 1)), row_count
    actions = list("i" * 20 + "u" * 7 + "d" * 3) * (change_count // (30 * ROWS_PER_TRANSACTION))
    generator.shuffle(actions)
    for action in actions:
        if action == "i":
            new_keys = range(last_key + 1, last_key + ROWS_PER_TRANSACTION + 1)
            live_keys.extend(new_keys)
            last_key = new_keys[-1]
            yield build_insert(new_keys[0], last_key)
            continue
        indexes = sorted(generator.sample(range(len(live_keys)), ROWS_PER_TRANSACTION), reverse=True)
        keys = ",".join(str(live_keys[index]) for index in indexes)
        yield f"{update_sql if action == 'u' else 'delete from orders'} where id in ({keys})"
        if action == "d":
            for index in indexes:
                live_keys[index] = live_keys[-1]
                live_keys.pop()
