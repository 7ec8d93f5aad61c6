package dev.spoor.sink.migration;

import dev.spoor.jdbc.definition.DefinitionSyntax.KeyPart;
import dev.spoor.jdbc.definition.SchemaObject;
import dev.spoor.jdbc.definition.SchemaObject.Kind;
import dev.spoor.jdbc.definition.SqlToken;
import dev.spoor.jdbc.definition.TableDefinition.Index;
import dev.spoor.jdbc.definition.TableDefinition.IndexPart;
import dev.spoor.jdbc.definition.UntranslatableException;
import dev.spoor.model.Column;
import dev.spoor.model.ColumnType;
import dev.spoor.model.Table;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;

/** Translates the indexes and unique keys of one table. A discriminator leads each unique key. */
final class IndexTranslator {
  private final TableTranslation translation;
  private final Engines engines;
  private final MigratedTable table;

  IndexTranslator(TableTranslation translation) {
    this.translation = translation;
    this.engines = translation.engines;
    this.table = translation.table;
  }

  void translateIndexes() {
    for (Index index : translation.definition.indexes()) {
      Kind kind = index.unique() ? Kind.UNIQUE_KEY : Kind.INDEX;
      if (!isTargetKey(index) && !(engines.areAlike() && index.nativeSql().isEmpty())) {
        translation.translateObject(
            kind.describeObject(index.name()),
            expressions -> {
              String sql =
                  engines.areAlike()
                      ? renameColumns(index, expressions)
                      : buildIndex(index, expressions);
              translation.addObject(new SchemaObject(kind, index.name(), sql), expressions, "");
            });
      }
    }
    if (!translation.listDiscriminators().isEmpty()) {
      indexGeneratedKeys();
    }
  }

  /** MySQL generates only the first column of an index, and a discriminator leads the key. */
  private void indexGeneratedKeys() {
    for (PlannedObject planned : List.copyOf(translation.objects)) {
      if (planned.object().kind() == Kind.GENERATED_KEY) {
        String column = planned.object().name();
        String sql =
            engines
                .getSyntax()
                .buildIndex(
                    engines.session(),
                    false,
                    List.of(createPart(table.target().getColumn(column), 0, false)),
                    "");
        SchemaObject index =
            new SchemaObject(
                Kind.INDEX, planned.table().table() + "_" + column + "_generated", sql);
        translation.addObject(index, new ExpressionTranslator(engines, table), "");
      }
    }
  }

  /** The unique key that identifies the rows of a table without a primary key has become one. */
  private boolean isTargetKey(Index index) {
    List<String> columns =
        index.parts().stream()
            .map(
                part ->
                    findColumnName(part)
                        .filter(unused -> part.prefixLength() == 0 && part.collation().isEmpty())
                        .orElse(""))
            .toList();
    return index.unique()
        && index.predicate().isEmpty()
        && index.nativeFeature().isEmpty()
        && !table.mapping().table().hasFlag(Table.Flag.DECLARED_KEY)
        && columns.equals(table.mapping().table().key());
  }

  private Optional<String> findColumnName(IndexPart part) {
    List<SqlToken> tokens = engines.source().getLexer().splitTokens(part.expression());
    return tokens.size() == 1
        ? table.mapping().table().findColumn(tokens.get(0).text()).map(Column::name)
        : Optional.empty();
  }

  private String renameColumns(Index index, ExpressionTranslator expressions) {
    String sql = expressions.renameColumns(index.nativeSql());
    List<String> discriminators = translation.listDiscriminators();
    if (!index.unique() || discriminators.isEmpty()) {
      return sql;
    }
    int start = sql.indexOf('(') + 1;
    return sql.substring(0, start)
        + translation.quote(discriminators)
        + ", "
        + sql.substring(start);
  }

  private String buildIndex(Index index, ExpressionTranslator expressions) {
    if (!index.nativeFeature().isEmpty()) {
      throw new UntranslatableException("the target has no equivalent of " + index.nativeFeature());
    }
    List<KeyPart> parts = new ArrayList<>();
    if (index.unique()) {
      translation
          .listDiscriminators()
          .forEach(name -> parts.add(createPart(table.target().getColumn(name), 0, false)));
    }
    for (IndexPart part : index.parts()) {
      Optional<String> column = findColumnName(part);
      parts.add(
          column.isPresent()
              ? createPart(
                  makeIndexable(
                      column.get(), table.getSourceColumn(column.get()).type(), expressions),
                  part.prefixLength(),
                  part.descending())
              : new KeyPart(
                  expressions.translateValue(part.expression()),
                  Optional.empty(),
                  0,
                  part.descending()));
      if (!part.collation().isEmpty() && !part.collation().equalsIgnoreCase("binary")) {
        translation.addOmission(
            "collation "
                + part.collation()
                + " in the index "
                + index.name()
                + ": the target compares by its own");
      }
    }
    String predicate =
        index.predicate().isEmpty() ? "" : expressions.translateCondition(index.predicate());
    return engines.getSyntax().buildIndex(engines.session(), index.unique(), parts, predicate);
  }

  private KeyPart createPart(Column column, int prefixLength, boolean descending) {
    return new KeyPart(
        engines.session().quote(column.name()), Optional.of(column), prefixLength, descending);
  }

  /** Returns the target's column for {@code sourceColumn}, in the type that an index needs. */
  Column makeIndexable(String sourceColumn, ColumnType values, ExpressionTranslator expressions) {
    Column column = expressions.useColumn(sourceColumn);
    Optional<String> type = engines.getSyntax().findIndexableType(column, values);
    if (type.isEmpty()
        || table.hasDeclaredType(sourceColumn)
        || table.target().key().contains(column.name())) {
      return column;
    }
    SchemaObject object = new SchemaObject(Kind.TYPE, column.name(), type.get());
    if (translation.objects.stream().noneMatch(planned -> planned.object().hasSameName(object))) {
      translation.addObject(object, expressions, "");
    }
    return column.withType(values);
  }
}
