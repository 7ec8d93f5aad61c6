package dev.spoor.source.kafka;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.toMap;
import static java.util.stream.Collectors.toSet;

import dev.spoor.config.JobConfig;
import dev.spoor.config.TableRule;
import dev.spoor.config.TableSelector;
import dev.spoor.config.TopicRules;
import dev.spoor.error.ConfigurationException;
import dev.spoor.model.SchemaSnapshot;
import dev.spoor.model.TableMapping;
import dev.spoor.model.TableName;
import dev.spoor.model.partition.RecordSchema;
import dev.spoor.model.partition.TopicLog;
import dev.spoor.model.partition.TopicProgress;
import dev.spoor.source.PlannedTopic;
import dev.spoor.source.SourcePlan;
import dev.spoor.source.TableErrors;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.function.Supplier;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.apache.commons.lang3.StringUtils;
import org.jspecify.annotations.Nullable;

/** Derives a job's tables from its topics, the stored schemas and samples of the records. */
final class TopicPlanner {
  /**
   * The {@link SourcePlan#state} of a Kafka source.
   *
   * @param logs every matching topic, by name
   * @param waitingTopics the topics that have had no record with a row
   */
  record TopicPlan(
      List<PlannedTopic> topics, Map<String, TopicLog> logs, Set<String> waitingTopics) {}

  private static final String DEFAULT_SCHEMA = TopicPattern.DEFAULT_SCHEMAS.get(0);
  private static final Pattern HASHED_NAME = Pattern.compile(".*-\\p{XDigit}{8}");

  private final JobConfig job;
  private final TopicPattern pattern;
  private final Supplier<RecordFetcher> fetchers;
  private final Map<String, TopicSample> samples = new HashMap<>();
  private final Map<String, RecordSchema> addedSchemas = new HashMap<>();
  private final Map<String, String> topicIds = new HashMap<>();

  TopicPlanner(JobConfig job, TopicPattern pattern, Supplier<RecordFetcher> fetchers) {
    this.job = job;
    this.pattern = pattern;
    this.fetchers = fetchers;
  }

  synchronized void addSchema(String topic, RecordSchema schema) {
    addedSchemas.merge(topic, schema, RecordSchema::mergeWith);
  }

  synchronized SourcePlan planTopics(
      Map<String, TopicProgress> progress, Map<String, TopicLog> logs, Set<String> knownTables) {
    for (TopicLog log : logs.values()) {
      if (!log.id().equals(topicIds.put(log.name(), log.id()))) {
        samples.remove(log.name());
        addedSchemas.remove(log.name());
      }
    }
    Set<TableName> selected =
        TopicRules.selectNames(
            job, DEFAULT_SCHEMA, logs.keySet().stream().map(pattern::toTableName).toList());
    List<TopicLog> candidates =
        logs.values().stream()
            .filter(
                log ->
                    selected.contains(pattern.toTableName(log.name()))
                        || HASHED_NAME.matcher(pattern.extractName(log.name())).matches())
            .toList();
    readSamples(
        candidates.stream()
            .filter(log -> !isContinued(log, progress) && needsSample(log))
            .toList());
    try {
      return buildPlan(progress, logs, candidates, knownTables);
    } catch (ConfigurationException e) {
      // A rule may name a column that only records which are still to be applied have.
      readSamples(candidates);
      return buildPlan(progress, logs, candidates, knownTables);
    }
  }

  private static boolean isContinued(TopicLog log, Map<String, TopicProgress> progress) {
    TopicProgress stored = progress.get(log.name());
    return stored != null && stored.topicId.equals(log.id());
  }

  private boolean needsSample(TopicLog log) {
    TopicSample sample = samples.get(log.name());
    return sample == null
        || (sample.schema == null && !sample.isMetadata && !sample.log.equals(log));
  }

  private void readSamples(List<TopicLog> logs) {
    List<TopicSample> newSamples = logs.stream().map(log -> new TopicSample(log, pattern)).toList();
    try (RecordFetcher fetcher = fetchers.get()) {
      TopicSample.readSamples(newSamples, fetcher);
    }
    newSamples.forEach(sample -> samples.put(sample.log.name(), sample));
  }

  private SourcePlan buildPlan(
      Map<String, TopicProgress> progress,
      Map<String, TopicLog> logs,
      List<TopicLog> candidates,
      Set<String> knownTables) {
    Map<TableName, PlannedTopic> topics = new LinkedHashMap<>();
    Set<String> waitingTopics = new HashSet<>();
    Map<String, String> tableErrors = new HashMap<>();
    for (TopicLog log : candidates) {
      PlannedTopic topic = planTopic(log, progress);
      TopicSample sample = samples.get(log.name());
      PlannedTopic other = topic == null ? null : topics.put(topic.table(), topic);
      if (other != null) {
        throw new ConfigurationException(
            "the topics %s and %s both name the table %s"
                .formatted(other.getName(), log.name(), other.table()),
            "Put more of the topics' prefix before {table}, and use one job for each prefix.");
      } else if (topic == null && sample != null && !sample.isMetadata) {
        waitingTopics.add(log.name());
        if (!sample.error.isEmpty()) {
          tableErrors.put(
              sample.table.toString(),
              "the topic %s has no change event with a schema (%s). Write it with format: debezium, or with Kafka Connect's JsonConverter and schemas.enable=true, or skip the table."
                  .formatted(log.name(), sample.error));
        }
      }
    }
    SchemaSnapshot schema =
        SchemaSnapshot.of(
            DEFAULT_SCHEMA,
            Set.of(),
            topics.values().stream().map(topic -> topic.schema().toTable(topic.table())).toList(),
            "");
    List<String> warnings = listWarnings(logs, topics.keySet(), knownTables.isEmpty());
    // A table's topic appears with its first row.
    Set<String> ruleNames = job.rules().stream().map(TableRule::pattern).collect(toSet());
    List<TableMapping> mappings = TableSelector.selectTables(job, schema, ruleNames);
    return new SourcePlan(
        schema,
        mappings,
        mappings.stream().collect(toMap(TableMapping::getTableName, mapping -> "kafka")),
        Set.of(),
        List.of(),
        List.of(),
        warnings,
        List.of(),
        SourcePlan.Continuity.INTACT,
        new TopicPlan(
            mappings.stream()
                .map(mapping -> requireNonNull(topics.get(mapping.getTableName())))
                .toList(),
            logs,
            waitingTopics),
        new TableErrors(
            tableErrors,
            tableErrors.keySet().stream().collect(toMap(table -> table, table -> List.of()))));
  }

  /** Returns null if no record has shown the table's columns yet. */
  private @Nullable PlannedTopic planTopic(TopicLog log, Map<String, TopicProgress> progress) {
    TopicProgress stored = progress.getOrDefault(log.name(), new TopicProgress());
    TopicSample sample = samples.get(log.name());
    RecordSchema sampled = sample == null ? null : sample.schema;
    // A topic that was created again and has no rows yet still has its old table.
    boolean usesStored =
        isContinued(log, progress) || (sampled == null && !stored.topicId.isEmpty());
    RecordSchema first = usesStored ? stored.schema : sampled;
    if (first == null) {
      return null;
    }
    RecordSchema schema =
        Stream.of(sampled, addedSchemas.get(log.name()))
            .filter(Objects::nonNull)
            .filter(first::hasSameKey)
            .reduce(first, RecordSchema::mergeWith);
    return new PlannedTopic(
        log, usesStored ? stored.toTableName() : requireNonNull(sample).table, schema, stored);
  }

  private List<String> listWarnings(
      Map<String, TopicLog> logs, Set<TableName> tables, boolean isNewJob) {
    if (logs.isEmpty()) {
      return List.of(
          "no topic matches "
              + pattern
              + " yet. Check the name, and that spoor's principal may describe the topics.");
    }
    Set<TableName> names = new HashSet<>(tables);
    logs.keySet().forEach(topic -> names.add(pattern.toTableName(topic)));
    List<String> warnings = new ArrayList<>();
    for (TableRule rule : TopicRules.listUnmatchedRules(job, DEFAULT_SCHEMA, names)) {
      String reason =
          "%s: no topic has the table \"%s\" yet"
              .formatted(rule.origin(), StringUtils.abbreviate(rule.pattern(), 200));
      String hint =
          ConfigurationException.suggestName(
              rule.pattern(), names.stream().map(TableName::toString).toList());
      if (isNewJob && TopicRules.selectNames(job, DEFAULT_SCHEMA, names).isEmpty()) {
        throw new ConfigurationException(reason, hint);
      }
      warnings.add(reason + ". " + hint);
    }
    return warnings;
  }
}
