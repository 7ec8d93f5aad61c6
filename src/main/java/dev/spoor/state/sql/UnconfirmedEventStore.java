package dev.spoor.state.sql;

import dev.spoor.jdbc.JdbcSession;
import dev.spoor.jdbc.SqlFragment;
import dev.spoor.model.Key;
import dev.spoor.model.Row;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/**
 * {@code spoor_unconfirmed}: the events that were in flight when a pull failed. Their sender may be
 * frozen or the endpoint slow, so they can arrive at any later time. Each is due for a check at
 * growing intervals.
 */
public record UnconfirmedEventStore(JdbcSession session, String job) {
  private static final Duration FIRST_DELAY = Duration.ofMinutes(1);
  private static final int AGE_FACTOR = 4;

  /** An event is deleted by its first check beyond this age. */
  private static final Duration MAX_AGE = Duration.ofDays(7);

  /** Whether the table exists. A state store of an earlier version lacks it. */
  public boolean exists() {
    return StateSchema.hasTable(session, StateSchema.UNCONFIRMED);
  }

  /** Stores {@code events} of the table registered as {@code name}. An equal one is replaced. */
  public void addEvents(String name, List<Key> events) {
    long nowMillis = getNowMillis();
    List<Row> rows =
        events.stream()
            .map(Key::encode)
            .distinct()
            .map(
                event ->
                    Row.of(
                        new Object[] {
                          job,
                          new Key(name, event).computeDigest(),
                          name,
                          event,
                          nowMillis,
                          nowMillis + FIRST_DELAY.toMillis()
                        }))
            .toList();
    StateSchema.upsertRows(session, StateSchema.UNCONFIRMED, rows);
  }

  /** Returns the due events by registered table name, and schedules their next check. */
  public Map<String, List<Key>> takeDueEvents() {
    long nowMillis = getNowMillis();
    SqlFragment isDue = SqlFragment.of(" where job = ? and due_ms <= ?", job, nowMillis);
    Map<String, List<Key>> events = new HashMap<>();
    session.forEachRow(
        isDue.wrap("select name, packed_row from spoor_unconfirmed", ""),
        row ->
            events
                .computeIfAbsent(row.getString(1), name -> new ArrayList<>())
                .add(Key.decode(row.getString(2))));
    if (!events.isEmpty()) {
      session.execute(
          isDue.wrap(
              "delete from spoor_unconfirmed",
              " and failed_ms < " + (nowMillis - MAX_AGE.toMillis())));
      session.execute(
          isDue.wrap(
              "update spoor_unconfirmed set due_ms = failed_ms + %d * (%d - failed_ms)"
                  .formatted(AGE_FACTOR, nowMillis),
              ""));
    }
    return events;
  }

  public void makeEventsDue() {
    session.execute(SqlFragment.of("update spoor_unconfirmed set due_ms = 0 where job = ?", job));
  }

  /** Deletes the events of the table registered as {@code name}. */
  public void deleteEvents(String name) {
    session.execute(
        SqlFragment.of("delete from spoor_unconfirmed where job = ? and name = ?", job, name));
  }

  private long getNowMillis() {
    return session.getPool().getContext().getClock().now().toEpochMilli();
  }
}
