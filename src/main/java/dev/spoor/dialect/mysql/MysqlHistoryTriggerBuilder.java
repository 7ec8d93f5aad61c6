package dev.spoor.dialect.mysql;

import static java.util.stream.Collectors.joining;

import dev.spoor.jdbc.spi.DelimitedImageDecoder;
import dev.spoor.jdbc.spi.HistoryTriggerSupport;
import dev.spoor.jdbc.spi.TriggerDefinition;
import dev.spoor.model.CapturedColumns;
import dev.spoor.model.Column;
import dev.spoor.model.ForeignKey;
import dev.spoor.model.RowCodec;
import dev.spoor.model.Table;
import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Builds the history triggers of one table. Those that run before a write log what its cascades
 * would change as candidates, since {@code IGNORE} may still skip the row.
 *
 * @param capture null if the job lacks the table, which may still cascade to others
 * @param childKeys the foreign keys that reference the table
 */
record MysqlHistoryTriggerBuilder(
    QueueInsertBuilder inserts,
    Table table,
    @Nullable CapturedColumns capture,
    List<ForeignKey> childKeys) {

  private static final String FALLBACK_TEMPLATE =
      """

        if spoor_image is null then begin
          declare spoor_field longblob;
          declare continue handler for sqlexception set spoor_field = null;
          set spoor_image = '%s';
          %s
        end; end if;\
      """;

  /** A failed assignment sets its variable to null. */
  private static final String FALLBACK_FIELD_TEMPLATE =
      "set spoor_field = %s; set spoor_image = concat(spoor_image, ',', ifnull(spoor_field, '%s'));";

  /** The error 1054 is an unknown column, 1146 an unknown table, and 1301 an oversized value. */
  private static final String GUARD_TEMPLATE =
      """
      begin
          declare continue handler for 1054, 1146, 1301 %s;
          %s;
        end""";

  private static final String UPDATE_TEMPLATE =
      """
      begin
        declare spoor_skipped bool default false;
        %s;
        if not spoor_skipped then
        %s;
        end if;
      end""";

  /** {@code columnChecks} is null if the job takes no new columns. */
  void addTriggers(
      List<TriggerDefinition> triggers,
      CascadeSqlBuilder cascades,
      @Nullable ColumnCheckBuilder columnChecks) {
    CascadeLogger onDelete = new CascadeLogger("d");
    CascadeLogger onUpdate = new CascadeLogger("u");
    onDelete.addTrigger(
        triggers,
        "BEFORE DELETE",
        onDelete.beginGroups(cascades.buildBeforeDelete(table.name(), onDelete)));
    onUpdate.addTrigger(
        triggers,
        "BEFORE UPDATE",
        onUpdate.beginGroups(cascades.buildBeforeUpdate(table.name(), onUpdate)));
    List<String> afterDelete = onDelete.buildMarkers(HistoryTriggerSupport.CONFIRMATION);
    List<String> afterUpdate = onUpdate.buildMarkers(HistoryTriggerSupport.CONFIRMATION);
    if (capture != null) {
      List<String> afterInsert =
          new ArrayList<>(List.of(buildChange(capture, "i", List.of("new"))));
      afterDelete.add(buildChange(capture, "d", List.of("old")));
      afterUpdate.add(buildChange(capture, "u", List.of("old", "new")));
      if (columnChecks != null) {
        String check = columnChecks.buildCheck(capture);
        afterInsert.add(check);
        afterUpdate.add(check);
      }
      addTrigger(triggers, "AFTER INSERT", afterInsert);
    }
    onDelete.addTrigger(triggers, "AFTER DELETE", afterDelete);
    onUpdate.addTrigger(triggers, "AFTER UPDATE", guardUpdate(afterUpdate));
  }

  private void addTrigger(List<TriggerDefinition> triggers, String event, List<String> statements) {
    MysqlTriggerSupport.addTrigger(triggers, inserts, CapturedColumns.of(table), event, statements);
  }

  /** If a column is missing, the fallback logs the others one by one. */
  private String buildChange(CapturedColumns logged, String kind, List<String> rows) {
    String header = kind + logged.buildImagePrefix();
    List<String> fields =
        listFields(logged, rows.stream().map(row -> column -> inserts.qualify(row, column)));
    String fallback =
        FALLBACK_TEMPLATE.formatted(
            header,
            fields.stream()
                .map(
                    field ->
                        FALLBACK_FIELD_TEMPLATE.formatted(
                            field, DelimitedImageDecoder.UNKNOWN_FIELD))
                .collect(joining("\n    ")));
    return inserts.buildImageInsert(
        logged, HistoryTriggerSupport.CHANGE, buildImage("'" + header + "'", fields), fallback);
  }

  private static List<String> listFields(
      CapturedColumns logged, Stream<UnaryOperator<String>> rows) {
    return rows.flatMap(
            row ->
                logged.imageColumns().stream()
                    .map(c -> MysqlHistoryTriggerSupport.buildField(c, row.apply(c.name()))))
        .toList();
  }

  private static String buildImage(String header, List<String> fields) {
    return "concat(" + header + ", ',', " + String.join(", ',', ", fields) + ")";
  }

  /**
   * {@code UPDATE IGNORE} fires the trigger even for a row that a constraint made it skip. That row
   * still has its old values. Without a key it cannot be found, so the table is compared.
   */
  private List<String> guardUpdate(List<String> statements) {
    List<String> constrained =
        List.copyOf(
            QueueInsertBuilder.findConstrainedColumns(table, childKeys)
                .orElseGet(() -> new LinkedHashSet<>(Column.listNames(table.columns()))));
    if (statements.isEmpty()
        || constrained.isEmpty()
        || (table.key().isEmpty() && capture == null)) {
      return statements;
    }
    String onChange =
        capture != null && table.key().isEmpty()
            ? buildControlEvent(capture, HistoryTriggerSupport.UNCERTAIN)
            : "set spoor_skipped = exists (select 1 from %s t where %s and not (%s) lock in share mode)"
                .formatted(
                    inserts.quoteTable(table.name()),
                    table.key().stream()
                        .map(c -> inserts.qualify("t", c) + " = " + inserts.qualify("old", c))
                        .collect(joining(" and ")),
                    constrained.stream()
                        .map(
                            c ->
                                QueueInsertBuilder.buildDistinctCondition(
                                    inserts.qualify("t", c), inserts.qualify("old", c)))
                        .collect(joining(" or ")));
    String check =
        GUARD_TEMPLATE.formatted(
            "set spoor_skipped = false",
            "if " + inserts.buildChangedCondition(constrained) + " then " + onChange + "; end if");
    return List.of(UPDATE_TEMPLATE.formatted(check, String.join(";\n  ", statements)));
  }

  private String buildControlEvent(CapturedColumns logged, char kind) {
    return inserts.buildEventInsert(logged, "'" + kind + "'", HistoryTriggerSupport.CONTROL);
  }

  /** Logs the candidates of one kind of write, in one group for each table that it can reach. */
  private final class CascadeLogger implements CascadeSqlBuilder.RowLogger {
    private final String kind;
    private final Set<CapturedColumns> reached = new LinkedHashSet<>();

    CascadeLogger(String kind) {
      this.kind = kind;
    }

    /** Adds a trigger for this kind of write. Call once the cascades are built. */
    void addTrigger(List<TriggerDefinition> triggers, String event, List<String> statements) {
      List<TriggerDefinition> added = new ArrayList<>();
      MysqlHistoryTriggerBuilder.this.addTrigger(added, event, statements);
      for (TriggerDefinition trigger : added) {
        triggers.add(
            reached.isEmpty()
                ? trigger
                : CascadeTriggerOrder.orderTrigger(inserts, event, trigger));
      }
    }

    @Override
    public Stream<String> logRows(
        CapturedColumns child,
        UnaryOperator<String> before,
        @Nullable UnaryOperator<String> after,
        String join) {
      reached.add(child);
      String header =
          "%s, ';%s%s'"
              .formatted(
                  buildGroupName(HistoryTriggerSupport.CANDIDATE),
                  after == null ? "d" : "u",
                  child.buildImagePrefix());
      String image =
          buildImage(
              header,
              listFields(child, Stream.concat(Stream.of(before), Stream.ofNullable(after))));
      // A candidate cannot be split into several events.
      String event =
          "if(length(%1$s) <= %2$s, %1$s, '%3$s')"
              .formatted(
                  image,
                  MysqlRowImageCodec.MAX_PART_LENGTH,
                  after == null
                      ? HistoryTriggerSupport.TRUNCATED
                      : HistoryTriggerSupport.UNCERTAIN);
      return Stream.of(
          guardJoin(
              child,
              inserts.buildEventSelect(
                  child,
                  event,
                  HistoryTriggerSupport.CONTROL,
                  join + QueueInsertBuilder.SHARE_LOCK)));
    }

    @Override
    public String logUnlistedDeletes(CapturedColumns child, String join) {
      return guardJoin(
          child,
          inserts.buildEventSelect(
              child,
              "'" + HistoryTriggerSupport.TRUNCATED + "'",
              HistoryTriggerSupport.CONTROL,
              join + " limit 1" + QueueInsertBuilder.SHARE_LOCK));
    }

    private String guardJoin(CapturedColumns child, String statement) {
      return GUARD_TEMPLATE.formatted(
          buildControlEvent(child, HistoryTriggerSupport.TRUNCATED), statement);
    }

    /** Returns {@code statements} after the begin of each group. No cascade runs without checks. */
    List<String> beginGroups(List<String> statements) {
      List<String> body = buildMarkers(HistoryTriggerSupport.BEGIN);
      if (!statements.isEmpty()) {
        body.add(
            "if @@foreign_key_checks then\n    "
                + String.join(";\n    ", statements)
                + ";\n  end if");
      }
      return body;
    }

    /** An update cascades only if it changes a referenced column. */
    List<String> buildMarkers(char marker) {
      List<String> statements = new ArrayList<>();
      for (CapturedColumns child : reached) {
        String insert =
            inserts.buildEventInsert(
                child, "concat(" + buildGroupName(marker) + ")", HistoryTriggerSupport.CONTROL);
        List<String> referenced =
            childKeys.stream().flatMap(key -> key.parentColumns().stream()).distinct().toList();
        statements.add(
            kind.equals("d")
                ? insert
                : GUARD_TEMPLATE.formatted(
                    buildControlEvent(child, HistoryTriggerSupport.UNCERTAIN),
                    "if "
                        + inserts.buildChangedCondition(referenced)
                        + " then "
                        + insert
                        + "; end if"));
      }
      return statements;
    }

    /** Returns arguments of {@code concat}. The events of concurrent writers interleave. */
    private String buildGroupName(char eventKind) {
      return "'%s%s%s', connection_id()"
          .formatted(eventKind, kind, RowCodec.hashText(table.name().toString()).substring(0, 8));
    }
  }
}
