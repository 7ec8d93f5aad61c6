package dev.spoor.sink.sql;

import dev.spoor.jdbc.spi.DdlGenerator;
import dev.spoor.model.RowCodec;
import dev.spoor.model.SchemaSnapshot;
import dev.spoor.model.TableMapping;
import dev.spoor.model.TableName;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.function.Predicate;

/** Replaces the names that the target forbids. A replacement is the same in every plan. */
record TargetNames(DdlGenerator ddl) {
  private static final int HASH_LENGTH = 8;

  /** A replacement always ends in a hash, so it does not depend on the job's other tables. */
  TableName resolveTableName(TableName requestedName, SchemaSnapshot schema) {
    TableName name = ddl.resolveTableName(requestedName, schema);
    return new TableName(
        name.schema().isEmpty() ? "" : replaceTableName(name.schema()),
        replaceTableName(name.table()));
  }

  private String replaceTableName(String name) {
    String sanitized = ddl.sanitizeTableName(name);
    return sanitized.equals(name) && !ddl.isTableNameTooLong(name)
        ? name
        : appendHash(sanitized, name, ddl::isTableNameTooLong);
  }

  /** Of two columns whose names the target does not distinguish, the first keeps its name. */
  TableMapping replaceColumnNames(TableMapping mapping) {
    Set<String> foldedNames = new HashSet<>();
    Set<String> keptNames = new HashSet<>();
    for (String name : mapping.targetColumnNames()) {
      if (ddl.sanitizeColumnName(name).equals(name)
          && !ddl.isTooLong(name)
          && foldedNames.add(ddl.foldColumnName(name))) {
        keptNames.add(name);
      }
    }
    List<String> names = new ArrayList<>();
    for (String name : mapping.targetColumnNames()) {
      if (keptNames.contains(name)) {
        names.add(name);
      } else {
        String sanitized = ddl.sanitizeColumnName(name);
        boolean usable =
            !ddl.isTooLong(sanitized) && foldedNames.add(ddl.foldColumnName(sanitized));
        names.add(usable ? sanitized : appendHash(sanitized, name, ddl::isTooLong));
      }
    }
    return mapping.withColumns(mapping.columns(), names);
  }

  /** Returns as much of {@code prefix} as fits, and a hash of {@code originalName}. */
  private static String appendHash(
      String prefix, String originalName, Predicate<String> isTooLong) {
    String suffix = "_" + RowCodec.hashText(originalName).substring(0, HASH_LENGTH);
    int end = 0;
    while (end < prefix.length()
        && !isTooLong.test(prefix.substring(0, prefix.offsetByCodePoints(end, 1)) + suffix)) {
      end = prefix.offsetByCodePoints(end, 1);
    }
    return prefix.substring(0, end) + suffix;
  }
}
