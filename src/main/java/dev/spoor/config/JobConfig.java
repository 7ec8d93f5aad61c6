package dev.spoor.config;

import static java.util.stream.Collectors.toSet;

import dev.spoor.model.RowCodec;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import java.util.stream.Stream;
import org.apache.commons.lang3.StringUtils;

/**
 * One source, one target and a set of tables.
 *
 * @param fileless whether it was given as two addresses, so that the target stores its options
 * @param rules which tables to replicate and how; empty for every table
 * @param documents the nested documents; a job that has some replicates only the tables it names
 * @param steps the endpoint that transforms each batch, or empty
 * @param afterCommit the endpoint that is notified of each pull, or empty
 */
public record JobConfig(
    String name,
    boolean fileless,
    ConnectionUri source,
    ConnectionUri target,
    CaptureConfig capture,
    InstallMode install,
    TargetOptions targetOptions,
    List<TableRule> rules,
    List<DocumentRule> documents,
    String steps,
    String afterCommit) {

  /** Who installs the triggers. */
  public enum InstallMode {
    AUTO,
    /** A DBA runs what {@code plan --sql} prints. */
    MANUAL,
    /** The user's own triggers fill {@code cdc_event}. */
    NONE
  }

  /** Creates a job without a job file, named after its addresses. */
  public static JobConfig forAddresses(ConnectionUri source, ConnectionUri target) {
    String name = "job_" + RowCodec.hashText(source + ">" + target).substring(0, 6);
    return new JobConfig(
        name,
        true,
        source,
        target,
        CaptureConfig.NONE,
        InstallMode.AUTO,
        TargetOptions.DEFAULT,
        List.of(),
        List.of(),
        "",
        "");
  }

  public static boolean isFileless(String name) {
    return name.matches("job_\\p{XDigit}{6}");
  }

  /** Returns this job under {@code storedName}, with {@code overrides} applied and validated. */
  public JobConfig resolve(String storedName, JobOverrides overrides, boolean hasCommits) {
    List<TableRule> overrideRules =
        overrides.tables().stream().map(table -> TableRule.of(table, "--tables")).toList();
    CaptureConfig declared = overrides.capture().withDefaults(capture);
    JobConfig resolved =
        new JobConfig(
            storedName,
            fileless,
            source,
            target,
            source.isKafka() ? TopicRules.CAPTURE : declared.resolve(hasCommits),
            overrides.noInstall() ? InstallMode.NONE : install,
            targetOptions.withSchemaMode(overrides.schemaMode()),
            overrideRules.isEmpty() ? rules : overrideRules,
            documents,
            steps,
            afterCommit);
    if (source.isKafka()) {
      TopicRules.checkSettings(resolved, declared);
    }
    return resolved;
  }

  /** Lists the schemas that the rules name. */
  public Set<String> listSchemas() {
    return Stream.concat(rules.stream(), documents.stream().flatMap(DocumentRule::streamTableRules))
        .map(TableRule::pattern)
        .filter(p -> p.contains("."))
        .map(p -> p.substring(0, p.indexOf('.')))
        .collect(toSet());
  }

  public String redact(String text) {
    return source.redact(target.redact(text));
  }

  /** Returns the name that the job's queue gets, unless another queue has it. */
  public String getDefaultQueueName() {
    String slug =
        StringUtils.stripAccents(name).toLowerCase(Locale.ROOT).replaceAll("[^a-z0-9]+", "_");
    return "cdc_event_" + StringUtils.left(slug, 30);
  }

  /** Whether a column that a migration adds is replicated, whichever table gets it. */
  public boolean selectsNewColumns() {
    return rules.stream().allMatch(rule -> rule.columns().isEmpty());
  }
}
