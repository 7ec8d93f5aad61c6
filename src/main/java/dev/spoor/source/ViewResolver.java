package dev.spoor.source;

import dev.spoor.config.CaptureConfig;
import dev.spoor.config.DeclaredKeys;
import dev.spoor.config.JobConfig;
import dev.spoor.config.TableRule;
import dev.spoor.config.TableSelector;
import dev.spoor.error.ConfigurationException;
import dev.spoor.jdbc.JdbcSession;
import dev.spoor.jdbc.spi.CatalogReader;
import dev.spoor.jdbc.spi.Dialect;
import dev.spoor.jdbc.spi.QueryInspector;
import dev.spoor.jdbc.spi.QueryInspector.View;
import dev.spoor.model.Column;
import dev.spoor.model.ColumnType;
import dev.spoor.model.SchemaSnapshot;
import dev.spoor.model.Table;
import dev.spoor.model.TableName;
import dev.spoor.model.TypeCategory;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;

/** Adds the views that a job names, and the keys that it declares, to a source's schema. */
final class ViewResolver {
  private final JdbcSession session;
  private final JobConfig job;
  private final SchemaSnapshot schema;
  private final QueryInspector inspector;
  private final ResolutionErrors errors;

  /** For each view that can change although its base tables do not, the reason as a predicate. */
  final Map<TableName, String> captureGaps = new LinkedHashMap<>();

  ViewResolver(JdbcSession session, JobConfig job, SchemaSnapshot schema, ResolutionErrors errors) {
    this.errors = errors;
    this.session = session;
    this.job = job;
    this.schema = schema;
    this.inspector = session.getDialect().getQueryInspector();
  }

  /** Runs no query for a job that names only tables and declares no key. */
  SchemaSnapshot resolveSchema() {
    DeclaredKeys declaredKeys = new DeclaredKeys(job);
    if (!declaredKeys.mayApply(schema)) {
      return schema;
    }
    List<View> views = inspector.listViews(session, schema);
    List<Table> candidates = new ArrayList<>(schema.tables().values());
    views.forEach(view -> candidates.add(createViewTable(view.name(), List.of(), "", List.of())));
    Map<TableName, TableRule> rules = declaredKeys.matchRules(replaceTables(schema, candidates));
    List<Table> tables = new ArrayList<>();
    Set<TableName> unreadableViews = new HashSet<>();
    for (Table table : candidates) {
      TableRule rule = rules.get(table.name());
      if (rule != null && !rule.skip()) {
        resolveTable(table, rule, views)
            .ifPresentOrElse(tables::add, () -> unreadableViews.add(table.name()));
      } else if (!table.hasFlag(Table.Flag.VIEW)) {
        tables.add(table);
      }
    }
    return replaceTables(schema, tables).withUnreadableViews(unreadableViews);
  }

  /** Returns empty for a view that the source cannot evaluate. */
  private Optional<Table> resolveTable(Table table, TableRule rule, List<View> views) {
    boolean isView = table.hasFlag(Table.Flag.VIEW);
    if (job.capture().history() && (isView || !rule.key().isEmpty())) {
      throw new ConfigurationException(
          "%s: a history needs a table with its own key, so it cannot follow the %s %s"
              .formatted(rule.origin(), isView ? "view" : "declared key of", table.name()),
          "Use a second job without history.");
    }
    boolean isCapturedByKey =
        (job.capture().kind().equals(CaptureConfig.QUEUE) || job.capture().readsServerLog())
            && job.install() != JobConfig.InstallMode.NONE;
    Optional<Table> described =
        isView
            ? errors.tryResolve(
                table.name(), () -> readView(QueryInspector.listNestedViews(table.name(), views)))
            : Optional.of(table);
    return described.map(result -> DeclaredKeys.applyKey(result, rule, isCapturedByKey));
  }

  /** Describes the first of {@code views}, which reads the others. */
  private Table readView(List<View> views) {
    TableName name = views.get(0).name();
    List<Column> columns =
        QueryInspector.describeQuery(
            session,
            "select * from " + session.quote(name) + " limit 0",
            (metadata, index) ->
                Column.of(metadata.getColumnLabel(index), ColumnType.of(TypeCategory.ANY)));
    List<TableName> baseTables = new ArrayList<>();
    for (View view : views) {
      String subject = view.name().equals(name) ? "" : "reads " + view.name() + ", which ";
      Optional.of(view.captureGap())
          .filter(gap -> !gap.isEmpty())
          .or(
              () ->
                  inspector
                      .findVolatileFunction(session, inspector.readDefinition(session, view))
                      .map("depends on "::concat))
          .ifPresent(gap -> captureGaps.putIfAbsent(name, subject + gap));
    }
    // The base tables of a materialized view change before it does, at its refresh.
    if (!views.get(0).captureGap().equals(View.MATERIALIZED)) {
      for (TableName table : inspector.findBaseTables(session, views)) {
        if (schema.findTable(table).filter(this::canCapture).isPresent()) {
          baseTables.add(table);
        } else {
          captureGaps.putIfAbsent(name, "reads " + table + ", whose changes spoor cannot capture");
        }
      }
    }
    if (baseTables.isEmpty()) {
      captureGaps.putIfAbsent(name, "has no base table in the catalog");
    } else if (job.capture().kind().equals(CaptureConfig.QUEUE)
        && session.getDialect().getTriggerSupport().hasUncapturedTruncate()) {
      captureGaps.putIfAbsent(
          name, "can lose rows by a TRUNCATE, which this server does not capture");
    }
    List<Column> typedColumns =
        inspector.resolveTypes(session, Table.of(name, columns, List.of()), columns);
    return createViewTable(name, typedColumns, QueryInspector.computeVersion(views), baseTables);
  }

  private boolean canCapture(Table table) {
    Dialect dialect = session.getDialect();
    if (table.hasFlag(Table.Flag.VIRTUAL) || TableSelector.isInternalTable(table)) {
      return false;
    } else if (job.capture().kind().equals(CaptureConfig.LEDGER)) {
      return dialect.getLedgerSupport().orElseThrow().withRowidKey(session, table).isPresent();
    }
    return job.install() != JobConfig.InstallMode.AUTO
        || job.capture().kind().equals(CaptureConfig.BINLOG)
        || dialect
            .getCatalogReader()
            .findMissingPrivileges(
                session, schema, CatalogReader.Privilege.TRIGGER, List.of(table.name()))
            .isEmpty();
  }

  private static Table createViewTable(
      TableName name, List<Column> columns, String version, List<TableName> baseTables) {
    return new Table(
        name,
        columns,
        List.of(),
        List.of(),
        List.of(),
        Set.of(Table.Flag.VIEW),
        version,
        0,
        baseTables);
  }

  static SchemaSnapshot replaceTables(SchemaSnapshot schema, List<Table> tables) {
    return SchemaSnapshot.of(
        schema.defaultSchema(), schema.otherSchemas(), tables, schema.schemaVersion());
  }
}
