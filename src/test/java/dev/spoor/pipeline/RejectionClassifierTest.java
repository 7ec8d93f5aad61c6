package dev.spoor.pipeline;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class RejectionClassifierTest {
  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '~',
      textBlock =
          """
      duplicate key value violates unique constraint "item_name_key" | a unique key of the target is violated (constraint item_name_key)
      Duplicate entry 'private' for key 'x' for key 'name' | a unique key of the target is violated (constraint name)
      insert or update on table "item" violates foreign key constraint "fk" | a foreign key of the target is violated (constraint fk)
      null value in column "name" of relation "item" violates not-null constraint | a NOT NULL column of the target gets no value (column name)
      A NOT NULL constraint failed (NOT NULL constraint failed: item.name) | a NOT NULL column of the target gets no value (column name)
      CONSTRAINT `small` failed for `shop`.`item` | a check constraint of the target is violated (constraint small)
      Data too long for column 'name' at row 1 | a value does not fit its type in the target (column name)
      invalid input syntax for type uuid: "violates check constraint "private"" | a check constraint of the target is violated
      document_parsing_exception: failed to parse field [name]. Preview of field's value: 'private' | the index's mapping rejects a value (column name)
      the steps failed on the row (private): For input string: "private" | the job's steps throw an exception
      the server answered with the HTTP status 422 | the server answers with the HTTP status 422
      customer private is blocked | the target or its route rejects the row
      """)
  void shouldDescribeCauseWithoutValues(String reason, String expected) {
    assertThat(RejectionClassifier.describeCause(reason, List.of("id", "name")))
        .isEqualTo(expected);
  }
}
