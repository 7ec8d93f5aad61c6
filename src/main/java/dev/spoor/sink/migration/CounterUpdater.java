package dev.spoor.sink.migration;

import static java.util.stream.Collectors.groupingBy;
import static java.util.stream.Collectors.toMap;

import dev.spoor.context.RetryPolicy;
import dev.spoor.error.DataStoreException;
import dev.spoor.error.ErrorCategory;
import dev.spoor.jdbc.ConnectionPool;
import dev.spoor.jdbc.JdbcSession;
import dev.spoor.jdbc.definition.Counter;
import dev.spoor.model.TableName;
import dev.spoor.sink.CutoverReport;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.util.ArrayList;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Collectors;
import org.apache.commons.lang3.math.NumberUtils;

/** Moves the target's counters past those of the source, and past the keys that its rows have. */
final class CounterUpdater {
  private final ConnectionPool target;
  private final Map<TableName, MigratedTable> tablesByTarget;
  private final List<Counter> sourceCounters;
  private final List<String> remaining = new ArrayList<>();

  CounterUpdater(ConnectionPool target, List<MigratedTable> tables, List<Counter> sourceCounters) {
    this.target = target;
    this.tablesByTarget =
        tables.stream().collect(toMap(table -> table.target().name(), table -> table));
    this.sourceCounters = sourceCounters;
  }

  /** With {@code createSequences}, the target first gets the source's sequences that it lacks. */
  CutoverReport advanceCounters(boolean createSequences) {
    List<Counter> counters = readTargetCounters();
    for (Counter sequence : sourceCounters) {
      boolean fillsColumn =
          sourceCounters.stream()
              .anyMatch(
                  other ->
                      !other.column().isEmpty() && other.sequence().equals(sequence.sequence()));
      if (sequence.column().isEmpty()
          && !fillsColumn
          && counters.stream().noneMatch(counter -> isSameSequence(counter, sequence))) {
        createSequence(sequence, createSequences);
      }
    }
    Map<Object, List<Counter>> usesByCounter =
        readTargetCounters().stream()
            .collect(
                groupingBy(
                    counter -> counter.sequence().isEmpty() ? counter : counter.sequence(),
                    LinkedHashMap::new,
                    Collectors.toList()));
    long counterCount = usesByCounter.values().stream().filter(this::advanceCounter).count();
    List<String> completed =
        counterCount == 0
            ? List.of()
            : List.of(
                "sequences and generated keys that continue after the source's: " + counterCount);
    return CutoverReport.of(completed, remaining);
  }

  private void createSequence(Counter sequence, boolean allowed) {
    String description =
        "sequence "
            + sequence.table()
            + sequence.nextValue().map(value -> ", whose next value is " + value).orElse("");
    try {
      if (allowed) {
        target.executeDdl(List.of(List.of(sequence.createSql())));
      } else {
        remaining.add(description);
      }
    } catch (DataStoreException e) {
      if (RetryPolicy.isTransient(e) || e.getCategory().isOutage()) {
        throw e;
      }
      remaining.add(description + ": " + e.getReason());
    }
  }

  private List<Counter> readTargetCounters() {
    try (JdbcSession session = target.openSession()) {
      return target
          .getDialect()
          .getDefinitionReader()
          .readCounters(session, tablesByTarget.keySet());
    }
  }

  private static boolean isSameSequence(Counter first, Counter second) {
    return first.column().isEmpty()
        && second.column().isEmpty()
        && first.table().equals(second.table());
  }

  /** Returns false if neither the job's tables nor the source have to do with the counter. */
  private boolean advanceCounter(List<Counter> uses) {
    Counter counter = uses.get(0);
    List<BigInteger> bounds = new ArrayList<>();
    boolean related = false;
    for (Counter use : uses) {
      List<Counter> originals =
          sourceCounters.stream().filter(original -> isOriginal(original, use)).toList();
      related |= !originals.isEmpty() || !use.column().isEmpty();
      for (Counter original : originals) {
        if (original.nextValue().isEmpty()) {
          remaining.add(
              "the source's sequence "
                  + original.sequence()
                  + " is not readable, so the target continues after its highest key. Check that value");
        } else if (Long.signum(original.increment()) == Long.signum(counter.increment())) {
          bounds.add(original.nextValue().get());
        }
      }
      findLastKey(use)
          .ifPresent(key -> bounds.add(key.add(BigInteger.valueOf(counter.increment()))));
    }
    counter.nextValue().ifPresent(bounds::add);
    if (related && !bounds.isEmpty()) {
      BigInteger nextValue =
          counter.increment() > 0 ? Collections.max(bounds) : Collections.min(bounds);
      setCounter(counter, nextValue);
    }
    return related;
  }

  private void setCounter(Counter counter, BigInteger nextValue) {
    try {
      target.getDialect().getDefinitionWriter().setCounter(target, counter, nextValue);
    } catch (DataStoreException e) {
      if (e.getCategory() != ErrorCategory.REJECTED) {
        throw e;
      }
      remaining.add(
          "the counter of %s %s cannot continue at %s: %s"
              .formatted(counter.table(), counter.column(), nextValue, e.getReason()));
    }
  }

  private boolean isOriginal(Counter original, Counter use) {
    MigratedTable table = tablesByTarget.get(use.table());
    return (use.column().isEmpty() || table == null)
        ? isSameSequence(original, use)
        : original.table().equals(table.mapping().getTableName())
            && table
                .findTargetColumn(original.column())
                .filter(column -> column.name().equals(use.column()))
                .isPresent();
  }

  private Optional<BigInteger> findLastKey(Counter use) {
    if (use.column().isEmpty()) {
      return Optional.empty();
    }
    try (JdbcSession session = target.openSession()) {
      String query =
          "select %s(%s) from %s"
              .formatted(
                  use.increment() > 0 ? "max" : "min",
                  session.quote(use.column()),
                  session.quote(use.table()));
      return Optional.of(session.queryString(query))
          .filter(NumberUtils::isParsable)
          .map(key -> new BigDecimal(key).toBigInteger());
    }
  }
}
