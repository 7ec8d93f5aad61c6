package dev.spoor.state.sql;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.joining;

import dev.spoor.jdbc.JdbcSession;
import dev.spoor.jdbc.SqlFragment;
import dev.spoor.model.Json;
import dev.spoor.model.Key;
import dev.spoor.model.Row;
import dev.spoor.model.partition.PartitionProgress;
import dev.spoor.model.partition.TopicProgress;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;

/**
 * One job's statements on {@code spoor_offsets} and {@code spoor_keys}, within one session. Each
 * partition has a row in {@code spoor_offsets}, which is also its lock.
 */
public record PartitionTables(JdbcSession session, String job) {
  /** The {@code part} of the row that has the JSON of the whole topic. */
  public static final int TOPIC_PART = -1;

  private static final String SELECT =
      "select topic, part, next_offset, detail from spoor_offsets where job = ?";

  private record StoredRow(String topic, int part, long offset, String detail) {}

  Map<String, TopicProgress> loadProgress() {
    return toProgress(queryRows(SqlFragment.of(SELECT + " and topic <> ''", job)));
  }

  /** Locks {@code parts} of each topic, and returns the topics with those of their partitions. */
  public Map<String, TopicProgress> lockPartitions(Map<String, Set<Integer>> parts) {
    if (parts.isEmpty()) {
      return Map.of();
    }
    List<StoredRow> rows = new ArrayList<>();
    // All replicas lock in one order.
    new TreeMap<>(parts)
        .forEach(
            (topic, indexes) ->
                rows.addAll(lockRows(topic, " and part in " + formatList(indexes))));
    // Only a statement that begins after the locks sees what their previous holder committed.
    String topics =
        parts.keySet().stream().map(session::quoteLiteral).collect(joining(",", "(", ")"));
    rows.addAll(
        queryRows(
            SqlFragment.of(SELECT + " and part = " + TOPIC_PART + " and topic in " + topics, job)));
    return toProgress(rows);
  }

  TopicProgress lockTopic(String topic) {
    return toProgress(lockRows(topic, "")).getOrDefault(topic, new TopicProgress());
  }

  private List<StoredRow> lockRows(String topic, String condition) {
    String forUpdate = session.getDialect().getRowWriter().getForUpdateClause();
    return queryRows(
        SqlFragment.of(
            SELECT + " and topic = ?" + condition + " order by part" + forUpdate, job, topic));
  }

  /** Locks a row that stands for the schema of the job's tables. */
  void lockSchema() {
    StateSchema.upsertRows(session, StateSchema.OFFSETS, List.of(createRow("", TOPIC_PART, 0, "")));
  }

  private List<StoredRow> queryRows(SqlFragment query) {
    return session.queryList(
        query,
        row -> new StoredRow(row.getString(1), row.getInt(2), row.getLong(3), row.getString(4)));
  }

  private static Map<String, TopicProgress> toProgress(List<StoredRow> rows) {
    Map<String, TopicProgress> topics = new HashMap<>();
    rows.stream()
        .filter(row -> row.part() == TOPIC_PART)
        .forEach(row -> topics.put(row.topic(), Json.read(row.detail(), TopicProgress.class)));
    for (StoredRow row : rows) {
      if (row.part() != TOPIC_PART) {
        topics
            .computeIfAbsent(row.topic(), name -> new TopicProgress())
            .partitions
            .put(row.part(), new PartitionProgress(row.offset(), row.detail()));
      }
    }
    return topics;
  }

  /**
   * Writes the partitions of {@code topics}, and all of those topics that are in {@code
   * wholeTopics}.
   */
  public void saveProgress(Map<String, TopicProgress> topics, Set<String> wholeTopics) {
    List<Row> rows = new ArrayList<>();
    topics.forEach(
        (topic, progress) ->
            progress.partitions.forEach(
                (index, partition) ->
                    rows.add(createRow(topic, index, partition.offset(), partition.probe()))));
    for (String topic : wholeTopics) {
      TopicProgress copy = requireNonNull(topics.get(topic)).createCopy();
      session.execute(
          SqlFragment.of(
              "delete from spoor_offsets where job = ? and topic = ? and part >= "
                  + copy.partitions.size(),
              job,
              topic));
      copy.partitions.clear();
      rows.add(createRow(topic, TOPIC_PART, 0, Json.write(copy)));
    }
    StateSchema.upsertRows(session, StateSchema.OFFSETS, rows);
  }

  private Row createRow(String topic, long part, long offset, String detail) {
    return new Key(job, topic, part, offset, detail);
  }

  public Map<Long, String> readKeyEntries(String topic, Collection<Long> ids) {
    return queryKeyEntries(topic, " and id in " + formatList(ids));
  }

  Map<Long, String> queryKeyEntries(String topic, String condition) {
    Map<Long, String> entries = new HashMap<>();
    session.forEachRow(
        SqlFragment.of(
            "select id, entry from spoor_keys where job = ? and topic = ?" + condition, job, topic),
        row -> entries.put(row.getLong(1), row.getString(2)));
    return entries;
  }

  public void saveKeyEntries(String topic, Map<Long, String> entries) {
    long nowMillis = session.getPool().getContext().getClock().now().toEpochMilli();
    StateSchema.upsertRows(
        session,
        StateSchema.KEYS,
        entries.entrySet().stream()
            .filter(entry -> !entry.getValue().isEmpty())
            .<Row>map(entry -> new Key(job, topic, entry.getKey(), nowMillis, entry.getValue()))
            .toList());
    List<Long> deletedIds =
        entries.keySet().stream().filter(id -> "".equals(entries.get(id))).toList();
    if (!deletedIds.isEmpty()) {
      deleteKeyEntries(topic, " and id in " + formatList(deletedIds));
    }
  }

  public void deleteKeyEntries(String topic) {
    deleteKeyEntries(topic, "");
  }

  void deleteKeyEntries(String topic, String condition) {
    session.execute(
        SqlFragment.of(
            "delete from spoor_keys where job = ? and topic = ?" + condition, job, topic));
  }

  static String formatList(Collection<? extends Number> numbers) {
    return numbers.stream().map(String::valueOf).collect(joining(",", "(", ")"));
  }
}
