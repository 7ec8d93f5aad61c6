package dev.spoor.pipeline.partition;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.toSet;

import dev.spoor.model.Json;
import dev.spoor.sink.PartitionTransaction;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * The key entries under one name, as a pull reads and changes them. Each is the JSON of a {@code
 * T}.
 */
final class EntryCache<T> {
  private final PartitionTransaction transaction;
  private final String name;
  private final Class<T> type;
  private final Map<Long, Optional<T>> entries = new HashMap<>();
  private final Map<Long, String> changes = new HashMap<>();

  EntryCache(PartitionTransaction transaction, String name, Class<T> type) {
    this.transaction = transaction;
    this.name = name;
    this.type = type;
  }

  /** Reads those of {@code ids} that are not cached, in one query. */
  void loadEntries(Collection<Long> ids) {
    Set<Long> missing = ids.stream().filter(id -> !entries.containsKey(id)).collect(toSet());
    if (!missing.isEmpty()) {
      Map<Long, String> stored = transaction.readKeyEntries(name, missing);
      missing.forEach(
          id ->
              entries.put(
                  id, Optional.ofNullable(stored.get(id)).map(json -> Json.read(json, type))));
    }
  }

  Optional<T> findEntry(long id) {
    loadEntries(List.of(id));
    return requireNonNull(entries.get(id));
  }

  /** Null deletes the entry. */
  void putEntry(long id, @Nullable T entry) {
    entries.put(id, Optional.ofNullable(entry));
    changes.put(id, entry == null ? "" : Json.write(entry));
  }

  void saveChanges() {
    if (!changes.isEmpty()) {
      transaction.saveKeyEntries(name, changes);
    }
  }
}
