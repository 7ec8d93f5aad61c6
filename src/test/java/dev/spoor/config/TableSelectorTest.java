package dev.spoor.config;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.spoor.model.TableMapping;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Set;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class TableSelectorTest {
  private static List<TableMapping> selectTables(
      Path directory, String tables, String... knownTables) throws IOException {
    JobConfig job = JobFixture.parseJob(directory, "tables: {" + tables + "}");
    return TableSelector.selectTables(job, JobFixture.SCHEMA, Set.of(knownTables));
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
      ''                            | [artist, album, album_tag, tag, follow]
      "a*": skip                    | [tag, follow]
      ALBUM: {}                     | [album]
      public.tag: {}                | [tag]
      "alb*": skip, "a*": {}        | [artist]
      album: {}, "album*": skip     | [album]
      tag: {as: music.label}        | [music.label]
      """)
  void shouldApplyMostSpecificRule(String tables, String expected, @TempDir Path directory)
      throws IOException {
    assertThat(selectTables(directory, tables).stream().map(TableMapping::targetName).toList())
        .hasToString(expected);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
      columns: [TITLE, id]                      | [id, title]
      exclude: [title]                          | [id, artist_id]
      exclude: [artist_id], rename: {title: t}  | [id, t]
      """)
  void shouldSelectAndRenameColumns(String rule, String expected, @TempDir Path directory)
      throws IOException {
    assertThat(selectTables(directory, "album: {" + rule + "}").get(0).targetColumnNames())
        .hasToString(expected);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
      albun: {}                       | no table "albun". Did you mean "album"?
      spoor_jobs: {}                  | no table "spoor_jobs"
      "x*": {}                        | picks no table
      album: {exclude: [id]}          | key column "id"
      album: {columns: [id, titel]}   | no column "titel". Did you mean "title"?
      album: {rename: {title: id}}    | would be named "id"
      album: {deletes: {mark: title}} | would be named "title"
      """)
  void shouldRejectInvalidRule(String tables, String expected, @TempDir Path directory) {
    assertThatThrownBy(() -> selectTables(directory, tables))
        .hasMessageStartingWith("job.yaml:3: ")
        .hasMessageContaining(expected);
  }

  @Test
  void shouldAcceptRuleForDroppedTable(@TempDir Path directory) throws IOException {
    assertThat(selectTables(directory, "dropped: {}", "dropped")).isEmpty();
  }
}
