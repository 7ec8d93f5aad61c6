package dev.spoor.config;

import static java.util.stream.Collectors.toSet;

import dev.spoor.error.ConfigurationException;
import dev.spoor.model.Column;
import dev.spoor.model.ColumnType;
import dev.spoor.model.DeletePolicy;
import dev.spoor.model.SchemaSnapshot;
import dev.spoor.model.Table;
import dev.spoor.model.TableMapping;
import dev.spoor.model.TableName;
import dev.spoor.model.TypeCategory;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Consumer;
import java.util.regex.Pattern;
import org.apache.commons.lang3.StringUtils;

/** Resolves a job's table rules against the source's schema. */
public final class TableSelector {
  private static final Pattern INTERNAL_TABLE_NAMES =
      Pattern.compile(
          "cdc_event(_.*)?|_dqe_(tables|changes|suspects)|spoor_(queues|offsets|keys|jobs|tables|parked|notices|replicas|alerts|migration|lineage|deliveries|unconfirmed|rows_[0-9a-f]{16}|dropped_\\d{14}_.*)");

  private final SchemaSnapshot schema;
  private final List<Table> tables;

  TableSelector(SchemaSnapshot schema) {
    this.schema = schema;
    this.tables = schema.tables().values().stream().filter(t -> !isInternalTable(t)).toList();
  }

  /**
   * Returns the tables that {@code job} replicates.
   *
   * @param knownTables tables that the job replicated before: a rule may name one that was dropped
   */
  public static List<TableMapping> selectTables(
      JobConfig job, SchemaSnapshot schema, Set<String> knownTables) {
    return job.rules().isEmpty() && !job.documents().isEmpty()
        ? List.of()
        : new TableSelector(schema).applyRules(job.rules(), knownTables);
  }

  /** Whether spoor owns {@code table}, including {@code pulls} in a source that is a target too. */
  public static boolean isInternalTable(Table table) {
    return isInternalTable(table.name())
        || (table.name().equals(TableName.of("pulls"))
            && table.findColumn("job_id").isPresent()
            && table.findColumn("commit_hash").isPresent());
  }

  public static boolean isInternalTable(TableName name) {
    return INTERNAL_TABLE_NAMES.matcher(name.table()).matches();
  }

  /** Returns the rule of each table that a rule matches, and reports each unknown name. */
  Map<TableName, TableRule> matchRules(List<TableRule> rules, Consumer<TableRule> onUnknownName) {
    Map<TableName, TableRule> ruleByTable = new HashMap<>();
    // An exact name overrides a pattern, and a longer pattern overrides a shorter one.
    List<TableRule> rulesByPrecedence = new ArrayList<>(rules);
    rulesByPrecedence.sort(
        Comparator.comparing((TableRule r) -> !r.isPattern())
            .thenComparing(r -> r.pattern().replace("*", "").length()));
    if (rules.stream().allMatch(TableRule::skip)) {
      rulesByPrecedence.add(0, TableRule.of("*", "tables"));
    }
    for (TableRule rule : rulesByPrecedence) {
      List<Table> matched = findMatches(rule);
      if (matched.isEmpty() && !rule.isPattern()) {
        onUnknownName.accept(rule);
      }
      matched.forEach(table -> ruleByTable.put(table.name(), rule));
    }
    return ruleByTable;
  }

  private List<TableMapping> applyRules(List<TableRule> rules, Set<String> knownTables) {
    Map<TableName, TableRule> ruleByTable =
        matchRules(
            rules,
            rule -> {
              if (knownTables.stream().noneMatch(rule.pattern()::equalsIgnoreCase)) {
                throw createUnknownTableError(rule);
              }
            });
    List<TableMapping> mappings = new ArrayList<>();
    for (Table table : tables) {
      TableRule rule = ruleByTable.get(table.name());
      if (rule != null && !rule.skip()) {
        if (table.hasFlag(Table.Flag.VIEW) && table.key().isEmpty()) {
          throw rule.createError(
              table.name() + " is a view, and has no key", DeclaredKeys.KEY_HINT);
        }
        mappings.add(createMapping(table, rule));
      }
    }
    if (mappings.isEmpty() && knownTables.isEmpty() && !tables.isEmpty() && !rules.isEmpty()) {
      TableRule rule = rules.get(0);
      throw rule.createError("the job picks no table", suggestTable(rule));
    }
    return mappings;
  }

  /** Returns the table that {@code rule} names. A pattern is an error. */
  Table findTable(TableRule rule) {
    return findMatches(rule).stream()
        .filter(unused -> !rule.isPattern())
        .findFirst()
        .orElseThrow(() -> createUnknownTableError(rule));
  }

  private ConfigurationException createUnknownTableError(TableRule rule) {
    String name = StringUtils.abbreviate(rule.pattern(), 200);
    return rule.createError("the source has no table \"" + name + "\"", suggestTable(rule));
  }

  private String suggestTable(TableRule rule) {
    List<String> names = tables.stream().map(table -> table.name().toString()).toList();
    return ConfigurationException.suggestName(rule.pattern(), names);
  }

  List<Table> findMatches(TableRule rule) {
    List<Table> exact = findMatches(rule, new NamePattern(rule.pattern(), false));
    return exact.isEmpty() || rule.isPattern()
        ? findMatches(rule, new NamePattern(rule.pattern(), true))
        : exact;
  }

  private List<Table> findMatches(TableRule rule, NamePattern pattern) {
    boolean qualified = rule.pattern().contains(".");
    return tables.stream()
        .filter(t -> !(rule.isPattern() && t.hasFlag(Table.Flag.VIRTUAL)))
        .filter(
            t ->
                !(rule.isPattern()
                    && !rule.skip()
                    && rule.key().isEmpty()
                    && t.hasFlag(Table.Flag.VIEW)))
        .filter(t -> qualified || !rule.isPattern() || !t.hasFlag(Table.Flag.EXCLUDED_BY_DEFAULT))
        .filter(
            t -> pattern.test(t.name().toString()) || (qualified && pattern.test(qualifyName(t))))
        .toList();
  }

  private String qualifyName(Table table) {
    return schema.resolveSchemaName(table.name()) + "." + table.name().table();
  }

  TableMapping createMapping(Table table, TableRule rule) {
    if (table.hasFlag(Table.Flag.VIRTUAL)) {
      throw rule.createError(
          table.name() + " is a virtual table or part of one, which can have no triggers",
          "Remove it from the job.");
    }
    Table computedTable = addComputedColumns(table, rule);
    List<Column> columns = selectColumns(computedTable, rule);
    Map<Column, String> renames = new HashMap<>();
    rule.rename().forEach((column, name) -> renames.put(findColumn(computedTable, column), name));
    List<String> names = columns.stream().map(c -> renames.getOrDefault(c, c.name())).toList();
    Set<String> usedNames = new HashSet<>();
    if (rule.deletePolicy() instanceof DeletePolicy.SoftDelete softDelete) {
      usedNames.add(softDelete.column());
    }
    for (String name : names) {
      if (!usedNames.add(name)) {
        throw rule.createError(
            "two columns of " + table.name() + " would be named \"" + name + "\"",
            "Rename one of them.");
      }
    }
    TableName targetName = TargetNameResolver.resolveTargetName(table.name(), rule, schema);
    TableRule.LocatedString where = rule.where();
    return new TableMapping(
            table, columns, names, targetName, where.text(), rule.deletePolicy(), where.origin())
        .withTargetTypes(TargetTypeResolver.resolveTypes(rule, table, columns, names));
  }

  /** Returns {@code table} with the rule's computed columns, which have no type yet. */
  static Table addComputedColumns(Table table, TableRule rule) {
    List<Column> columns = new ArrayList<>(table.columns());
    rule.compute()
        .forEach(
            (name, expression) -> {
              Optional<Column> replaced = table.withColumns(columns).findColumn(name.text());
              String columnName = replaced.map(Column::name).orElse(name.text());
              if (table.key().contains(columnName)) {
                throw rule.createError(
                    "compute replaces the key column \"%s\" of %s"
                        .formatted(columnName, table.name()),
                    "Spoor finds rows by their key: give the computed column another name.");
              } else if (replaced.filter(Column::isComputed).isPresent()) {
                throw rule.createError(
                    "compute names \"" + columnName + "\" twice", "Keep one of them.");
              }
              Column computed =
                  Column.of(columnName, ColumnType.of(TypeCategory.ANY)).withExpression(expression);
              replaced.ifPresentOrElse(
                  column -> columns.set(columns.indexOf(column), computed),
                  () -> columns.add(computed));
            });
    return table.withColumns(columns);
  }

  private static List<Column> selectColumns(Table table, TableRule rule) {
    List<Column> columns = new ArrayList<>(table.columns());
    if (!rule.columns().isEmpty()) {
      Set<Column> listed = rule.columns().stream().map(c -> findColumn(table, c)).collect(toSet());
      columns.removeIf(
          column ->
              !listed.contains(column)
                  && !column.isComputed()
                  && !column.hasFlag(Column.Flag.ROWID));
    }
    rule.exclude().forEach(name -> columns.remove(findColumn(table, name)));
    for (Column keyColumn : table.listKeyColumns()) {
      if (!columns.contains(keyColumn)) {
        throw rule.createError(
            table.name() + " leaves out its key column \"" + keyColumn.name() + "\"",
            "Spoor finds rows by their key: include the column.");
      }
    }
    if (columns.isEmpty()) {
      throw rule.createError(table.name() + " has no column to replicate", "Skip the table.");
    }
    return List.copyOf(columns);
  }

  static Column findColumn(Table table, TableRule.LocatedString name) {
    Optional<Column> column = table.findColumn(name.text());
    if (column.isEmpty()) {
      throw new ConfigurationException(
          "%s: %s has no column \"%s\""
              .formatted(name.origin(), table.name(), StringUtils.abbreviate(name.text(), 200)),
          ConfigurationException.suggestName(name.text(), Column.listNames(table.columns())));
    }
    return column.get();
  }
}
