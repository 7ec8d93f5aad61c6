package dev.spoor.source;

import static org.assertj.core.api.Assertions.assertThat;

import dev.spoor.io.RowSource;
import dev.spoor.io.SpillManager;
import dev.spoor.model.Key;
import dev.spoor.model.Operation;
import java.util.ArrayList;
import java.util.EnumSet;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import net.jqwik.api.Arbitraries;
import net.jqwik.api.Arbitrary;
import net.jqwik.api.Combinators;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.Provide;

class ChangedKeysTest {
  record Change(Key key, Operation operation) {}

  @Provide
  Arbitrary<List<Change>> generateChanges() {
    Arbitrary<String> text = Arbitraries.strings().withChars("aé").ofMaxLength(5);
    Arbitrary<Key> keys =
        Arbitraries.oneOf(
            Arbitraries.longs().between(-9, 9).map(Key::new),
            Arbitraries.longs().map(Key::new),
            text.map(Key::new),
            Combinators.combine(text, Arbitraries.longs().between(-2, 2)).as(Key::new));
    return Combinators.combine(keys, Arbitraries.of(Operation.class)).as(Change::new).list();
  }

  @Property(seed = "8", tries = 300)
  void shouldListEachKeyOnceAndAsInsertedIfNeverDeleted(
      @ForAll("generateChanges") List<Change> changes) {
    try (SpillManager spillManager = new SpillManager()) {
      ChangedKeys changedKeys = new ChangedKeys(spillManager);
      Map<Key, Set<Operation>> operationsByKey = new HashMap<>();
      for (Change change : changes) {
        changedKeys.addKey(change.key(), change.operation());
        operationsByKey
            .computeIfAbsent(change.key(), unused -> EnumSet.noneOf(Operation.class))
            .add(change.operation());
        assertThat(listKeys(changedKeys.getAllKeys())).hasSameSizeAs(operationsByKey.keySet());
      }
      operationsByKey
          .values()
          .removeIf(
              operations ->
                  !operations.contains(Operation.INSERT) || operations.contains(Operation.DELETE));
      assertThat(listKeys(changedKeys.getInsertedKeys()))
          .containsExactlyInAnyOrderElementsOf(operationsByKey.keySet());
    }
  }

  private static List<Key> listKeys(RowSource rows) {
    List<Key> keys = new ArrayList<>();
    rows.forEachRow(row -> keys.add(Key.of(row)));
    return keys;
  }
}
