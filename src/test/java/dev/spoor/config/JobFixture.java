package dev.spoor.config;

import dev.spoor.model.Column;
import dev.spoor.model.ColumnType;
import dev.spoor.model.ForeignKey;
import dev.spoor.model.SchemaSnapshot;
import dev.spoor.model.Table;
import dev.spoor.model.TableName;
import dev.spoor.model.TypeCategory;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.stream.Stream;

/** Resolves job files against an in-memory schema. */
final class JobFixture {
  static final SchemaSnapshot SCHEMA =
      SchemaSnapshot.of(
          "public",
          Set.of(),
          List.of(
              createTable("artist", "id name"),
              createTable("album", "id title artist_id", "artist_id>artist"),
              createTable("album_tag", "id album_id tag_id", "album_id>album", "tag_id>tag"),
              createTable("tag", "id name"),
              createTable("follow", "id fan_id idol_id", "fan_id>artist", "idol_id>artist"),
              createTable("spoor_jobs", "id")),
          "");

  private JobFixture() {}

  static JobConfig parseJob(Path directory, String yaml) throws IOException {
    Path file =
        Files.writeString(directory.resolve("job.yaml"), "source: a.db\ntarget: b.db\n" + yaml);
    return JobFileParser.parseJob(file, directory, text -> text);
  }

  /** Each of {@code references} has the form {@code column>parent}. */
  private static Table createTable(String name, String columnNames, String... references) {
    List<Column> columns =
        Stream.of(columnNames.split(" ", -1))
            .map(column -> Column.of(column, ColumnType.of(TypeCategory.TEXT)))
            .toList();
    List<ForeignKey> foreignKeys = new ArrayList<>();
    ForeignKey.ReferentialAction action = ForeignKey.ReferentialAction.RESTRICT;
    for (String reference : references) {
      String[] parts = reference.split(">", 2);
      foreignKeys.add(
          new ForeignKey(
              TableName.of(name),
              List.of(parts[0]),
              TableName.of(parts[1]),
              List.of("id"),
              action,
              action,
              false));
    }
    return new Table(
        TableName.of(name), columns, List.of("id"), List.of(), foreignKeys, Set.of(), "", 0);
  }
}
