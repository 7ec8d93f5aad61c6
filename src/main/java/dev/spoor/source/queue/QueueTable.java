package dev.spoor.source.queue;

import static java.util.stream.Collectors.joining;
import static java.util.stream.Collectors.toSet;

import dev.spoor.jdbc.ConnectionPool;
import dev.spoor.jdbc.JdbcSession;
import dev.spoor.jdbc.SqlFragment;
import dev.spoor.jdbc.spi.Dialect;
import dev.spoor.jdbc.spi.ReadSpec;
import dev.spoor.jdbc.spi.TriggerSupport;
import dev.spoor.model.CapturedColumns;
import dev.spoor.model.Column;
import dev.spoor.model.ColumnType;
import dev.spoor.model.Offset;
import dev.spoor.model.Row;
import dev.spoor.model.SchemaSnapshot;
import dev.spoor.model.Table;
import dev.spoor.model.TableName;
import dev.spoor.model.TemporalConverter;
import dev.spoor.model.TypeCategory;
import dev.spoor.model.ValueConversionException;
import dev.spoor.source.ChangeSource;
import dev.spoor.source.RowChange;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Consumer;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** A queue table. Of a user-managed one, only the events of the job's tables are read. */
final class QueueTable {
  static final String USER_MANAGED_NAME = "cdc_event";
  static final List<String> COLUMNS = List.of("id", "table_name", "pk", "action", "ts");

  /** SQLite's native timestamp format. */
  private static final Pattern JULIAN_DAY = Pattern.compile("\\d{7}\\.\\d+");

  private static final double UNIX_EPOCH_JULIAN_DAY = 2440587.5;
  private static final List<Column> EVENT_COLUMNS =
      List.of(
          Column.of("id", ColumnType.of(TypeCategory.INTEGER)),
          Column.of("table_name", ColumnType.of(TypeCategory.TEXT)),
          Column.of("pk", ColumnType.of(TypeCategory.TEXT)),
          Column.of("action", ColumnType.of(TypeCategory.TEXT)));

  private final String name;
  private final Table table;
  private final List<CapturedColumns> captures;
  private final Map<String, CapturedColumns> capturesByEventName = new HashMap<>();

  /** With {@code readsTime}, an event has its {@code ts} after the other columns. */
  QueueTable(
      String name, SchemaSnapshot schema, List<CapturedColumns> captures, boolean readsTime) {
    this.name = name;
    List<Column> columns = new ArrayList<>(EVENT_COLUMNS);
    schema
        .findTable(TableName.of(name))
        .flatMap(queue -> queue.findColumn("ts"))
        .filter(column -> readsTime)
        .ifPresent(columns::add);
    this.table = Table.of(TableName.of(name), columns, List.of("id"));
    this.captures = captures;
    if (isUserManaged()) {
      Set<String> existingTables =
          schema.tables().keySet().stream().map(TableName::toString).collect(toSet());
      for (CapturedColumns capture : captures) {
        TableName eventName = capture.getEventName();
        Stream.concat(Stream.of(""), streamCases(schema.resolveSchemaName(eventName) + "."))
            .flatMap(prefix -> streamCases(eventName.table()).map(prefix::concat))
            .filter(alias -> !existingTables.contains(alias))
            .forEach(alias -> capturesByEventName.putIfAbsent(alias, capture));
      }
    }
    captures.forEach(
        capture -> capturesByEventName.put(capture.getEventName().toString(), capture));
  }

  private static Stream<String> streamCases(String name) {
    return Stream.of(name, name.toLowerCase(Locale.ROOT), name.toUpperCase(Locale.ROOT));
  }

  String getName() {
    return name;
  }

  List<CapturedColumns> getCaptures() {
    return captures;
  }

  List<TableName> listCapturedTables() {
    return captures.stream().map(capture -> capture.table().name()).distinct().toList();
  }

  boolean isUserManaged() {
    return name.equals(USER_MANAGED_NAME);
  }

  /** Returns the values of {@code table_name} that refer to the job's tables. */
  Set<String> getEventNames() {
    return capturesByEventName.keySet();
  }

  Optional<CapturedColumns> findCapture(String eventName) {
    CapturedColumns capture =
        capturesByEventName.getOrDefault(
            eventName.stripTrailing(), capturesByEventName.get(eventName));
    if (capture != null || !isUserManaged()) {
      return Optional.ofNullable(capture);
    }
    return getEventNames().stream()
        .filter(eventName.strip()::equalsIgnoreCase)
        .findFirst()
        .map(capturesByEventName::get);
  }

  /** Reads the events in {@code range} in id order, as rows of {@link #EVENT_COLUMNS}. */
  void readEvents(
      JdbcSession session,
      IdGapTracker.IdRange range,
      Set<String> omittedTables,
      Consumer<Row> consumer) {
    String upperBound = range.last() == Long.MAX_VALUE ? "" : " and id <= " + range.last();
    String omissions =
        omittedTables.stream()
            .map(omitted -> " and table_name <> " + session.quoteLiteral(omitted))
            .collect(joining());
    ReadSpec spec =
        ReadSpec.forAllColumns(table, buildFilter(session, range.after()) + upperBound + omissions);
    session.getDialect().getRowReader().scanInKeyOrder(session, spec, null, consumer);
  }

  /** Whether {@code source} has a change or a candidate with the layout {@code imagePrefix}. */
  boolean hasImages(JdbcSession session, TableName source, String imagePrefix) {
    String sql =
        "select 1 from " + name + " where table_name = ? and substr(pk, 1, 120) like ? limit 1";
    return !session.queryStrings(sql, source.toString(), "%" + imagePrefix + "%").isEmpty();
  }

  /** Logs that changes of {@code source} may be missing. */
  void logGap(ConnectionPool pool, TableName source) {
    try (JdbcSession session = pool.beginTransaction(Dialect.TransactionMode.CLEANUP, List.of())) {
      session.execute(buildGapSql(session, source));
      session.commit();
    }
  }

  String buildGapSql(JdbcSession session, TableName source) {
    return "insert into %s (table_name, pk, action, ts) values (%s, '', 'r', %s)"
        .formatted(
            name,
            session.quoteLiteral(source.toString()),
            session.getDialect().getTriggerSupport().getHistorySupport().getTimeExpression());
  }

  /** Returns an event's {@code ts} for {@link RowChange#time}. One without a zone is in UTC. */
  static String formatTime(@Nullable Object timestamp) {
    if (timestamp instanceof Number julianDay) {
      return RowChange.formatTime(toInstant(julianDay.doubleValue()));
    }
    String text = String.valueOf(timestamp);
    return text.endsWith(TemporalConverter.UTC) ? text : text + TemporalConverter.UTC;
  }

  private static Instant toInstant(double julianDay) {
    return Instant.ofEpochMilli(Math.round((julianDay - UNIX_EPOCH_JULIAN_DAY) * 86_400_000));
  }

  long readHighestId(JdbcSession session) {
    return Long.parseLong(session.queryString("select coalesce(max(id), 0) from " + name));
  }

  /** Returns the difference between the highest id and the lowest. */
  long readIdSpan(JdbcSession session) {
    String sql = "select coalesce((select max(id) from %1$s) - (select min(id) from %1$s), 0)";
    return Long.parseLong(session.queryString(sql.formatted(name)));
  }

  /**
   * Returns the id and hash of an event: after a restore, another event may have its id.
   *
   * @return an empty string if the event is deleted, or any of the SQL {@code conditions} is false
   */
  String identifyEvent(JdbcSession session, long id, List<String> conditions) {
    String sql =
        "select table_name, "
            + session.getDialect().getCatalogReader().buildValidText(session, "pk")
            + ", cast(ts as char(40)) from "
            + name
            + " where id = ?"
            + conditions.stream().map(condition -> " and " + condition).collect(joining());
    List<String> contents =
        session.queryList(
            SqlFragment.of(sql, id),
            row -> row.getString(1) + "/" + row.getString(2) + "/" + row.getString(3));
    return contents.isEmpty() ? "" : QueueOffset.formatEvent(id, contents.get(0));
  }

  /** Returns the id of the last event of {@code offset} if it is still in the queue, or else 0. */
  long findRetainedEventId(JdbcSession session, Offset offset) {
    QueueOffset parsed = QueueOffset.parse(QueueOffset.stripRanges(offset));
    long id = parsed.getLastEventId();
    return id != 0 && identifyEvent(session, id, List.of()).equals(parsed.lastEvent()) ? id : 0;
  }

  /**
   * Whether the source lacks a pull of the target: one that is neither acknowledged nor still
   * queued.
   */
  boolean isBehind(JdbcSession session, Offset acknowledged, Offset targetOffset) {
    if (acknowledged.pullNumber() >= targetOffset.pullNumber()) {
      return false;
    }
    QueueOffset parsed = QueueOffset.parse(targetOffset);
    if (!parsed.ranges().isEmpty() && acknowledged.pullNumber() != parsed.acknowledgedPull()) {
      // A higher pull number means that a delayed cleanup committed after the pull's snapshot.
      return acknowledged.pullNumber() < parsed.acknowledgedPull();
    }
    return findRetainedEventId(session, targetOffset) == 0
        || !parsed.ranges().stream().allMatch(range -> containsRange(session, range));
  }

  /** Whether the queue has the events of {@code range}. Later commits may have added others. */
  private boolean containsRange(JdbcSession session, QueueOffset.IdRange range) {
    String sql = "select count(*) from " + name + " where id between ? and ? and (id - ?) % ? = 0";
    String count =
        session.queryString(sql, range.first(), range.last(), range.first(), range.step());
    return Long.parseLong(count) >= range.count();
  }

  List<String> listBackupGrants(JdbcSession session, boolean forAdministrator) {
    List<TableName> spoorTables = List.of(TableName.of(QueueRegistry.TABLE), table.name());
    TriggerSupport triggerSupport = session.getDialect().getTriggerSupport();
    return triggerSupport.listBackupGrants(
        session, spoorTables, listCapturedTables(), forAdministrator);
  }

  Map<String, ChangeSource.Backlog> readBacklog(JdbcSession session, long afterId) {
    String sql =
        "select table_name, count(*), cast(min(ts) as char(40)) from %s where %s group by table_name";
    // The markers and candidates of a history are not changes.
    String changeFilter = isUserManaged() ? "" : " and (action <> 'g' or pk in ('q', 't'))";
    Map<String, ChangeSource.Backlog> backlogs = new HashMap<>();
    session.forEachRow(
        SqlFragment.of(sql.formatted(name, buildFilter(session, afterId) + changeFilter)),
        row -> {
          String eventName = row.getString(1);
          backlogs.merge(
              findCapture(eventName)
                  .map(capture -> capture.getEventName().toString())
                  .orElse(eventName),
              new ChangeSource.Backlog(row.getLong(2), parseTimestamp(row.getString(3))),
              ChangeSource.Backlog::mergeWith);
        });
    return backlogs;
  }

  private static Optional<Instant> parseTimestamp(@Nullable String timestamp) {
    if (timestamp == null) {
      return Optional.empty();
    }
    String text = timestamp.strip();
    if (JULIAN_DAY.matcher(text).matches()) {
      return Optional.of(toInstant(Double.parseDouble(text)));
    }
    try {
      return Optional.of(TemporalConverter.parseInstant(text));
    } catch (ValueConversionException e) {
      return Optional.empty();
    }
  }

  private String buildFilter(JdbcSession session, long afterId) {
    String idFilter = afterId == 0 ? "1 = 1" : "id > " + afterId;
    if (!isUserManaged()) {
      return idFilter;
    }
    return getEventNames().stream()
        .map(eventName -> ", " + session.quoteLiteral(eventName))
        .collect(joining("", idFilter + " and table_name in (''", ")"));
  }
}
