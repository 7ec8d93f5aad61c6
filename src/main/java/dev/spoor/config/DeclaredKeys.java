package dev.spoor.config;

import dev.spoor.model.Column;
import dev.spoor.model.SchemaSnapshot;
import dev.spoor.model.Table;
import dev.spoor.model.TableName;
import java.util.EnumSet;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;

/** Finds the views that a job names, and gives views and keyless tables the job's {@code key}. */
public final class DeclaredKeys {
  static final String KEY_HINT =
      "List the columns that identify a row in the job file, like key: [id].";

  private final JobConfig job;

  public DeclaredKeys(JobConfig job) {
    this.job = job;
  }

  /** Whether a rule has a key, or a name that {@code schema} lacks and a view may have. */
  public boolean mayApply(SchemaSnapshot schema) {
    TableSelector selector = new TableSelector(schema);
    return Stream.concat(job.rules().stream(), streamDocumentRules())
        .anyMatch(
            rule ->
                !rule.key().isEmpty()
                    || (!rule.isPattern() && selector.findMatches(rule).isEmpty()));
  }

  /** Returns the rule of each table or view of {@code schema} that the job reads. */
  public Map<TableName, TableRule> matchRules(SchemaSnapshot schema) {
    TableSelector selector = new TableSelector(schema);
    Map<TableName, TableRule> rules =
        new HashMap<>(selector.matchRules(job.rules(), unknown -> {}));
    for (TableRule rule : streamDocumentRules().toList()) {
      for (Table table : selector.findMatches(rule)) {
        rules.merge(table.name(), rule, DeclaredKeys::selectRuleWithKey);
      }
    }
    return rules;
  }

  private Stream<TableRule> streamDocumentRules() {
    return job.documents().stream().flatMap(DocumentRule::streamTableRules);
  }

  private static TableRule selectRuleWithKey(TableRule first, TableRule second) {
    if (first.key().isEmpty() || second.key().isEmpty()) {
      return first.key().isEmpty() ? second : first;
    } else if (!listKeyNames(first).equals(listKeyNames(second))) {
      throw second.createError(
          second.pattern() + " has another key at " + first.origin(), "Give it one key.");
    }
    return first;
  }

  private static List<String> listKeyNames(TableRule rule) {
    return rule.key().stream().map(name -> name.text().toLowerCase(Locale.ROOT)).toList();
  }

  /**
   * Returns {@code table} with the key of {@code rule}, if that declares one. A pattern leaves the
   * tables that have a key unchanged.
   *
   * @param isCapturedByKey whether the source can log the new key; if not, each change of a table
   *     compares all of it
   */
  public static Table applyKey(Table table, TableRule rule, boolean isCapturedByKey) {
    boolean hasOwnKey =
        table.listKeyColumns().stream().anyMatch(column -> !column.hasFlag(Column.Flag.ROWID));
    if (rule.key().isEmpty() || (hasOwnKey && rule.isPattern())) {
      return table;
    }
    List<String> key =
        rule.key().stream()
            .map(name -> TableSelector.findColumn(table, name).name())
            .distinct()
            .toList();
    if (Set.copyOf(key).equals(Set.copyOf(table.key()))) {
      return table;
    } else if (hasOwnKey) {
      throw rule.createError(
          "%s already has the key (%s)".formatted(table.name(), String.join(", ", table.key())),
          "Remove key, which is for a view or a table without one.");
    }
    Set<Table.Flag> flags = EnumSet.of(Table.Flag.DECLARED_KEY);
    flags.addAll(table.flags());
    return new Table(
        table.name(),
        table.columns().stream().filter(column -> !column.hasFlag(Column.Flag.ROWID)).toList(),
        key,
        table.uniqueKeys(),
        table.foreignKeys(),
        flags,
        table.schemaVersion(),
        table.estimatedRowCount(),
        isCapturedByKey || table.hasFlag(Table.Flag.VIEW)
            ? table.baseTables()
            : List.of(table.name()));
  }
}
