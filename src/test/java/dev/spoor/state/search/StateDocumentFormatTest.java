package dev.spoor.state.search;

import static org.assertj.core.api.Assertions.assertThat;

import dev.spoor.model.Json;
import dev.spoor.model.Offset;
import dev.spoor.state.MembershipStore;
import dev.spoor.state.TableState;
import org.junit.jupiter.api.Test;

/** The golden state document of format version 1. */
class StateDocumentFormatTest {
  private static final String JOB_DOCUMENT =
      """
      {"format": 1, "kind": "job", "job": "shop", "pairing": "p", "paired": true, "turn": -5,
       "position": {"pull": 3, "mark": "9/00ff"}, "options": "o", "caughtUp": "2027-01-02T09:00:01Z", "error": "e",
       "tables": {"item": {"stamp": "u", "state": {"fingerprint": "f", "resume": "r", "loaded": 4, "parked": 2},
                           "added": {"total": "DECIMAL"}, "whole": true, "adopting": true}},
       "attempt": 17, "unfinished": true, "holder": "h"}""";

  @Test
  void shouldReadAndRewriteJobDocument() {
    JobStateDocument document = Json.read(JOB_DOCUMENT, JobStateDocument.class);

    assertThat(document.toJobState().offset()).isEqualTo(new Offset(3, "9/00ff"));
    assertThat(document.getEntry("item").state()).isEqualTo(new TableState("f", "r", 4, 2));
    assertThat(Json.parse(Json.write(document))).isEqualTo(Json.parse(JOB_DOCUMENT));
  }

  @Test
  void shouldKeepJsonOfReplicaEntry() {
    assertThat(Json.write(new MembershipStore.Member("m", "p", 2, true, false)))
        .isEqualTo("{\"mark\":\"m\",\"process\":\"p\",\"slot\":2,\"fit\":true,\"holds\":false}");
  }
}
