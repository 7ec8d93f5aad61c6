package dev.spoor.sink.migration;

import dev.spoor.config.JobConfig;
import dev.spoor.jdbc.definition.SchemaObject;
import dev.spoor.jdbc.definition.SchemaObject.Kind;
import dev.spoor.jdbc.definition.TableDefinition;
import dev.spoor.jdbc.definition.UntranslatableException;
import dev.spoor.model.Column;
import dev.spoor.model.TableName;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.Consumer;

/** Collects the objects and the omissions of one table, and decides which objects must wait. */
final class TableTranslation {
  final Engines engines;
  final JobConfig job;
  final MigratedTable table;
  final TableDefinition definition;
  final List<PlannedObject> objects = new ArrayList<>();
  final List<String> omissions = new ArrayList<>();

  TableTranslation(
      Engines engines, JobConfig job, MigratedTable table, TableDefinition definition) {
    this.engines = engines;
    this.job = job;
    this.table = table;
    this.definition = definition;
  }

  /** Runs {@code translation}, and records {@code subject} as an omission if that fails. */
  void translateObject(String subject, Consumer<ExpressionTranslator> translation) {
    try {
      translation.accept(new ExpressionTranslator(engines, table));
    } catch (UntranslatableException e) {
      addOmission(subject + ": " + e.getReason());
    }
  }

  void addOmission(String description) {
    omissions.add(table.target().name() + ": " + description);
  }

  void addObject(SchemaObject object, ExpressionTranslator expressions, String deferReason) {
    addObject(object, expressions, deferReason, Optional.empty());
  }

  void addObject(
      SchemaObject object,
      ExpressionTranslator expressions,
      String deferReason,
      Optional<TableName> parent) {
    String reason =
        deferReason.isEmpty() ? findDeferReason(object.kind(), expressions) : deferReason;
    objects.add(new PlannedObject(table.target().name(), object, reason, parent));
  }

  private String findDeferReason(Kind kind, ExpressionTranslator expressions) {
    boolean restrictsValues = kind.isConstraint() || kind == Kind.TYPE || kind == Kind.COLLATION;
    Set<Column> columns = expressions.getUsedColumns();
    if (columns.stream().anyMatch(column -> column.hasFlag(Column.Flag.GENERATED))) {
      return "a generated column holds the source's values until then";
    } else if (restrictsValues && !job.steps().isEmpty()) {
      return "the job's steps may change the values";
    } else if (restrictsValues && !listDiscriminators().isEmpty()) {
      return "other jobs may write the table";
    } else if (kind.isConstraint() && table.retainsRows()) {
      return "the table keeps rows that the source has deleted";
    } else if (kind.isConstraint()
        && expressions.comparesText()
        && columns.stream().anyMatch(this::hasInexactCollation)) {
      return "the source compares its text under another collation";
    }
    return "";
  }

  /** Whether the source treats different texts of {@code column} as equal. */
  boolean hasInexactCollation(Column column) {
    return column.type().padded()
        || (column.hasFlag(Column.Flag.INEXACT_EQUALITY)
            && definition.findAttribute(Kind.COLLATION, column.name()).isPresent());
  }

  List<String> listDiscriminators() {
    return List.copyOf(job.targetOptions().discriminator().keySet());
  }

  String quote(List<String> names) {
    return engines.session().quote(names);
  }
}
