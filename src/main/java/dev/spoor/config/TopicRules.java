package dev.spoor.config;

import dev.spoor.error.ConfigurationException;
import dev.spoor.model.SchemaSnapshot;
import dev.spoor.model.Table;
import dev.spoor.model.TableName;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Consumer;

/** Applies a job's table rules to topics, whose columns may not be known yet. */
public final class TopicRules {
  /** The resolved capture settings of a Kafka source. A job file cannot select this log. */
  static final CaptureConfig CAPTURE =
      new CaptureConfig(ConnectionUri.KAFKA_SCHEME, "", false, "", "");

  private TopicRules() {}

  /** Returns those of {@code names} that {@code job} replicates. */
  public static Set<TableName> selectNames(
      JobConfig job, String defaultSchema, Collection<TableName> names) {
    Map<TableName, TableRule> rules = matchRules(job, defaultSchema, names, rule -> {});
    rules.values().removeIf(TableRule::skip);
    return rules.keySet();
  }

  /** Returns the rules that name a table which is not among {@code names}. */
  public static List<TableRule> listUnmatchedRules(
      JobConfig job, String defaultSchema, Collection<TableName> names) {
    List<TableRule> unmatched = new ArrayList<>();
    matchRules(job, defaultSchema, names, unmatched::add);
    return unmatched;
  }

  private static Map<TableName, TableRule> matchRules(
      JobConfig job,
      String defaultSchema,
      Collection<TableName> names,
      Consumer<TableRule> onUnknownName) {
    List<Table> tables = names.stream().map(name -> Table.of(name, List.of(), List.of())).toList();
    return new TableSelector(SchemaSnapshot.of(defaultSchema, Set.of(), tables, ""))
        .matchRules(job.rules(), onUnknownName);
  }

  /**
   * Throws for each setting that a Kafka source cannot serve. {@code capture} is not resolved yet.
   */
  static void checkSettings(JobConfig job, CaptureConfig capture) {
    for (TableRule rule : job.rules()) {
      checkAbsent(rule.where().origin() + ": where", !rule.where().text().isEmpty());
      checkAbsent(rule.origin() + ": compute", !rule.compute().isEmpty());
      checkAbsent(rule.origin() + ": key", !rule.key().isEmpty());
    }
    checkAbsent("documents", !job.documents().isEmpty());
    checkAbsent("log", !capture.kind().isEmpty() && !capture.equals(CAPTURE));
    checkAbsent("history", capture.history());
    checkAbsent("branch", !capture.branch().isEmpty());
    checkAbsent("since", !capture.since().isEmpty());
    checkAbsent("pulls", !capture.pulls().isEmpty());
    checkAbsent("install", job.install() != JobConfig.InstallMode.AUTO);
    checkAbsent("schema: full", job.targetOptions().fullSchema());
    checkAbsent("schemaChanges: mirror", job.targetOptions().mirrorsSchemaChanges());
    if (job.target().endpoint().isPresent()) {
      throw new ConfigurationException(
          "a Kafka source needs a SQL or search target, and the target is a Camel endpoint",
          "To pass records on, write a Camel route from kafka: in routes/.");
    }
  }

  private static void checkAbsent(String setting, boolean isPresent) {
    if (isPresent) {
      throw new ConfigurationException(
          setting + " needs the source's SQL, and the source is Kafka",
          "Remove it, and set it in the job or connector that writes the topics, or use steps.");
    }
  }
}
