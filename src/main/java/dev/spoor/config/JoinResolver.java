package dev.spoor.config;

import dev.spoor.model.ForeignKey;
import dev.spoor.model.Table;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.stream.Collectors;

/** Finds the columns by which a nested table joins its parent. */
final class JoinResolver {
  /** Each of {@code childColumns} equals the entry of {@code parentColumns} at the same index. */
  record JoinColumns(List<String> childColumns, List<String> parentColumns) {}

  private JoinResolver() {}

  static JoinColumns resolveDirectJoin(Table parent, Table table, DocumentRule.Nested rule) {
    DocumentRule.Join join = rule.join();
    List<ForeignKey> keysToChild =
        rule.many() ? List.of() : findForeignKeys(parent, table, join.via());
    return keysToChild.isEmpty()
        ? resolveJoin(parent, table, join, findForeignKeys(table, parent, join.via()), false)
        : resolveJoin(parent, table, join, keysToChild, true);
  }

  /** Returns the join of {@code link} to {@code parent}, then of {@code table} to the link. */
  static List<JoinColumns> resolveLinkJoins(
      Table parent, Table link, Table table, DocumentRule.Nested rule) {
    DocumentRule.Join linkRule = rule.through().orElseThrow();
    DocumentRule.Join childRule = rule.join();
    List<ForeignKey> keysToChild = findForeignKeys(link, table, childRule.via());
    // If via names no foreign key to the child, it may name the one to the parent.
    boolean viaNamesParentKey =
        keysToChild.isEmpty()
            && linkRule.via().isEmpty()
            && !findForeignKeys(link, parent, childRule.via()).isEmpty();
    List<ForeignKey> keysToParent =
        findForeignKeys(link, parent, viaNamesParentKey ? childRule.via() : linkRule.via());
    keysToChild = viaNamesParentKey ? findForeignKeys(link, table, "") : keysToChild;
    // If a table is linked to itself, the two sides must use different foreign keys.
    if (keysToParent.size() == 1) {
      keysToChild.removeAll(keysToParent);
    } else if (keysToChild.size() == 1) {
      keysToParent.removeAll(keysToChild);
    }
    JoinColumns childJoin = resolveJoin(link, table, childRule, keysToChild, true);
    return List.of(resolveJoin(parent, link, linkRule, keysToParent, false), childJoin);
  }

  private static List<ForeignKey> findForeignKeys(Table from, Table to, String via) {
    return from.foreignKeys().stream()
        .filter(key -> key.parent().equals(to.name()))
        .filter(key -> via.isEmpty() || key.columns().stream().anyMatch(via::equalsIgnoreCase))
        .distinct()
        .collect(Collectors.toCollection(ArrayList::new));
  }

  private static ForeignKey requireSingleKey(
      List<ForeignKey> keys, Table parent, Table table, DocumentRule.Join join) {
    TableRule rule = join.table();
    if (keys.isEmpty()) {
      String via = join.via().isEmpty() ? "" : " with the column \"" + join.via() + "\"";
      throw rule.createError(
          "no foreign key%s leads from %s to these rows of %s"
              .formatted(via, parent.name(), table.name()),
          "Check one and many, or list the join columns, like on: { its_column: column_of_%s }."
              .formatted(parent.name().table()));
    } else if (keys.size() > 1) {
      List<String> choices = keys.stream().map(k -> "via: " + k.columns().get(0)).sorted().toList();
      throw rule.createError(
          keys.size() + " foreign keys join " + parent.name() + " and " + table.name(),
          "Choose one with " + String.join(" or ", choices) + ".");
    }
    return keys.get(0);
  }

  /**
   * Returns the columns under {@code on}, else those of the only entry of {@code keys}. These are
   * foreign keys of {@code parent} if {@code ofParent} is true, else of {@code table}.
   */
  private static JoinColumns resolveJoin(
      Table parent, Table table, DocumentRule.Join join, List<ForeignKey> keys, boolean ofParent) {
    if (!join.on().isEmpty()) {
      return new JoinColumns(
          resolveColumns(table, join.on().keySet()), resolveColumns(parent, join.on().values()));
    }
    ForeignKey key = requireSingleKey(keys, parent, table, join);
    return new JoinColumns(
        table.toCanonicalNames(ofParent ? key.parentColumns() : key.columns()),
        parent.toCanonicalNames(ofParent ? key.columns() : key.parentColumns()));
  }

  private static List<String> resolveColumns(
      Table table, Collection<TableRule.LocatedString> names) {
    return names.stream().map(name -> TableSelector.findColumn(table, name).name()).toList();
  }
}
