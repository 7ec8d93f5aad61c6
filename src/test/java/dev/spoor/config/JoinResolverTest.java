package dev.spoor.config;

import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import java.nio.file.Path;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class JoinResolverTest {
  /** Lists the joins from the root down, each as {@code child columns=parent columns}. */
  private static String describeJoins(Path directory, String root, String nest) throws IOException {
    JobConfig job =
        JobFixture.parseJob(
            directory, "documents: {d: {table: %s, nest: {n: {%s}}}}".formatted(root, nest));
    return DocumentResolver.resolveDocuments(job, JobFixture.SCHEMA)
        .get(0)
        .streamNodes()
        .skip(1)
        .map(node -> node.capturedColumns().columns() + "=" + node.parentColumns())
        .collect(joining(" "));
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
      album  | one: artist                                           | [id]=[artist_id]
      artist | many: album                                           | [artist_id]=[id]
      artist | one: album                                            | [artist_id]=[id]
      artist | many: follow, via: IDOL_ID                            | [idol_id]=[id]
      album  | many: tag, on: {NAME: title}                          | [name]=[title]
      album  | many: tag, through: album_tag                         | [album_id]=[id] [id]=[tag_id]
      album  | many: tag, through: album_tag, via: album_id          | [album_id]=[id] [id]=[tag_id]
      artist | many: artist, through: follow, via: idol_id           | [fan_id]=[id] [id]=[idol_id]
      artist | many: artist, through: {table: follow, via: idol_id}  | [idol_id]=[id] [id]=[fan_id]
      """)
  void shouldResolveJoinColumns(String root, String nest, String expected, @TempDir Path directory)
      throws IOException {
    assertThat(describeJoins(directory, root, nest)).isEqualTo(expected);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
      album  | many: artist              | no foreign key leads from album
      artist | many: album, via: title   | no foreign key with the column "title"
      artist | many: follow              | Choose one with via: fan_id or via: idol_id
      album  | many: tag, on: {nme: id}  | tag has no column "nme"
      """)
  void shouldRejectMissingOrAmbiguousJoin(
      String root, String nest, String expected, @TempDir Path directory) {
    assertThatThrownBy(() -> describeJoins(directory, root, nest)).hasMessageContaining(expected);
  }
}
