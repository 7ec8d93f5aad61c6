package dev.spoor.sink.migration;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;

class OmissionSummaryTest {
  @Test
  void shouldMergeOnlyFrequentOmissionsOfOneKind() {
    List<String> omissions = new ArrayList<>(List.of("item: check odd: no equivalent"));
    for (int i = 0; i < 11; i++) {
      omissions.add("item: comment of c" + i + ": no equivalent");
    }

    List<String> lines = OmissionSummary.mergeOmissions(omissions);

    assertThat(lines).hasSize(2).startsWith("item: check odd: no equivalent");
    assertThat(lines.get(1))
        .startsWith("no equivalent, for 11 objects: item: comment of c0; ")
        .endsWith("item: comment of c10");
  }
}
