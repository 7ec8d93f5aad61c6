package dev.spoor.kafka;

import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import dev.spoor.testing.DatabaseType;
import dev.spoor.testing.IndexFixture;
import dev.spoor.testing.SearchServer;
import dev.spoor.testing.TestDatabase;
import java.util.List;
import java.util.Locale;
import java.util.stream.Stream;

/** A database or a search server as a target, whose rows are read as text. */
final class TargetFixture implements AutoCloseable {
  final TestDatabase database;
  final IndexFixture indexes;

  /** {@code kind} is the name of a {@link DatabaseType} or of a {@link SearchServer}. */
  TargetFixture(String kind) {
    boolean isSearch = kind.endsWith("search");
    this.database = isSearch ? null : DatabaseType.forName(kind).createDatabase();
    this.indexes =
        isSearch ? SearchServer.valueOf(kind.toUpperCase(Locale.ROOT)).createIndexes() : null;
  }

  String getAddress() {
    return database == null ? indexes.getAddress() : database.getAddress();
  }

  /** Returns each row's {@code columns}, separated by {@code |}. */
  List<String> readRows(String table, String... columns) {
    if (database != null) {
      return database.queryRows("select " + String.join(", ", columns) + " from " + table);
    }
    return indexes.readDocuments(table).values().stream()
        .map(
            document ->
                Stream.of(columns)
                    .map(document::path)
                    .map(value -> value.isContainerNode() ? value.toString() : value.asText("null"))
                    .collect(joining("|")))
        .toList();
  }

  void assertItems(String... expected) {
    assertThat(readRows("item", "id", "name")).containsExactlyInAnyOrder(expected);
  }

  @Override
  public void close() {
    if (database == null) {
      indexes.close();
    } else {
      database.close();
    }
  }
}
