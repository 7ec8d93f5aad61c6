package dev.spoor.pipeline;

import dev.spoor.context.IsolationBudget;
import dev.spoor.error.ConfigurationException;
import dev.spoor.error.SpoorException;
import dev.spoor.model.InvalidValue;
import dev.spoor.model.Key;
import dev.spoor.model.Row;
import dev.spoor.model.Secrets;
import dev.spoor.sink.TargetTable;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.function.BiFunction;
import java.util.function.Consumer;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import org.apache.commons.lang3.ArrayUtils;
import org.apache.commons.lang3.exception.ExceptionUtils;
import org.jspecify.annotations.Nullable;

/**
 * Finds the rows of one batch on which the steps throw, and replaces each with a row that the sink
 * parks. A row counts as the cause only if the steps accept another row right after it has failed.
 */
final class StepFailureIsolator {
  /** Up to this many rows are tried one by one. */
  private static final int MAX_SINGLY_TRIED_ROWS = 16;

  /** The exceptions by which a client reports that its server is unavailable. */
  private static final Pattern OUTAGE_CLASS_NAME =
      Pattern.compile(
          ".*(Connect|Socket|Time[dD]?[oO]ut|Unavailable|UnknownHost|Transient|Recoverable|NoHttpResponse|Interrupted|SSL).*");

  /** How Camel's HTTP producers report a status for which the request is not at fault. */
  private static final Pattern OUTAGE_MESSAGE =
      Pattern.compile("(?s).*statusCode: (5\\d\\d|40[138]|429).*");

  private final RowTransform transform;
  private final TargetTable table;
  private final IsolationBudget budget;
  private final BiFunction<List<Row>, Consumer<Row>, List<Row>> steps;
  private final Consumer<Row> onDropped;
  private final List<Row> output = new ArrayList<>();

  /** {@code steps} transforms rows, and passes the keys that it drops to its second argument. */
  StepFailureIsolator(
      RowTransform transform,
      TargetTable table,
      IsolationBudget budget,
      BiFunction<List<Row>, Consumer<Row>, List<Row>> steps,
      Consumer<Row> onDropped) {
    this.transform = transform;
    this.table = table;
    this.budget = budget;
    this.steps = steps;
    this.onDropped = onDropped;
  }

  /** Returns the result of the steps, with a row to park in place of each on which they throw. */
  List<Row> transformRows(List<Row> rows) {
    Optional<ConfigurationException> failure = tryRows(rows, onDropped, output::addAll);
    if (failure.isPresent()) {
      bisectRows(rows, findAcceptedRow(rows).orElseThrow(() -> failTable(failure.get())));
    }
    return output;
  }

  private Optional<Row> findAcceptedRow(List<Row> rows) {
    int step = Math.max(1, rows.size() / MAX_SINGLY_TRIED_ROWS);
    return IntStream.iterate(0, i -> i < rows.size(), i -> i + step)
        .mapToObj(rows::get)
        .filter(this::isAccepted)
        .findFirst()
        .or(
            () ->
                transform.readSampleRows(table.mapping()).stream()
                    .filter(this::isAccepted)
                    .findFirst());
  }

  private boolean isAccepted(Row row) {
    return tryRows(List.of(row), key -> {}, result -> {}).isEmpty();
  }

  private void bisectRows(List<Row> rows, Row acceptedRow) {
    if (budget.isExhausted() && rows.size() > 1) {
      InvalidValue untried = new InvalidValue(budget.getUntriedReason());
      rows.forEach(row -> output.add(createParkedRow(row, untried)));
      return;
    }
    int step = rows.size() <= MAX_SINGLY_TRIED_ROWS ? 1 : (rows.size() + 1) / 2;
    for (int from = 0; from < rows.size(); from += step) {
      List<Row> part = rows.subList(from, Math.min(rows.size(), from + step));
      long startNanos = budget.startAttempt();
      ConfigurationException failure = tryRows(part, onDropped, output::addAll).orElse(null);
      if (failure != null) {
        budget.recordFailure(startNanos, "the steps failed: " + describeCause(failure));
      }
      if (failure != null && part.size() > 1) {
        bisectRows(part, acceptedRow);
      } else if (failure != null) {
        if (!isAccepted(acceptedRow)) {
          throw failure;
        }
        output.add(createRejectedRow(part.get(0), failure));
      }
    }
  }

  /** Returns the route's exception if a row may be its cause, and throws any other. */
  private Optional<ConfigurationException> tryRows(
      List<Row> rows, Consumer<Row> dropped, Consumer<List<Row>> consumer) {
    try {
      consumer.accept(steps.apply(rows, dropped));
      return Optional.empty();
    } catch (ConfigurationException e) {
      if (e.getCause() == null
          || ExceptionUtils.getThrowableList(e).stream().anyMatch(StepFailureIsolator::isOutage)) {
        throw e;
      }
      return Optional.of(e);
    }
  }

  private static boolean isOutage(Throwable error) {
    return error instanceof Error
        || OUTAGE_CLASS_NAME.matcher(error.getClass().getSimpleName()).matches()
        || OUTAGE_MESSAGE.matcher(String.valueOf(error.getMessage())).matches()
        || (error instanceof SQLException sqlError
            && String.valueOf(sqlError.getSQLState()).matches("(08|53|57).*"));
  }

  private Row createRejectedRow(Row row, ConfigurationException failure) {
    int[] keyIndexes = table.keyIndexes();
    if (keyIndexes.length > 0 && table.requiresFullComparison()) {
      // The steps generate the key, so a reconcile would delete the row's earlier version.
      throw failTable(failure);
    }
    Key key = Key.of(row, table.mapping().getKeyIndexes());
    String reason =
        "the steps failed on the row %s: %s"
            .formatted(keyIndexes.length == 0 ? "(no key)" : key, describeCause(failure));
    return createParkedRow(row, new InvalidValue(reason));
  }

  private static String describeCause(ConfigurationException failure) {
    return Secrets.redactCredentials(ErrorFormatter.formatRootCause(failure));
  }

  /**
   * Returns a row with the key of {@code row}, and {@code reason} in place of another value if it
   * has one.
   */
  private Row createParkedRow(Row row, InvalidValue reason) {
    int[] keyIndexes = table.keyIndexes();
    Key key = Key.of(row, table.mapping().getKeyIndexes());
    @Nullable Object[] values = new Object[table.columns().size()];
    for (int i = 0; i < keyIndexes.length; i++) {
      values[keyIndexes[i]] = key.get(i);
    }
    int reasonIndex =
        IntStream.range(0, values.length)
            .filter(i -> !ArrayUtils.contains(keyIndexes, i))
            .findFirst()
            .orElse(0);
    values[reasonIndex] = reason;
    return Row.of(values);
  }

  private SpoorException failTable(ConfigurationException failure) {
    return failure.attributeTo(table.getSourceName().toString());
  }
}
