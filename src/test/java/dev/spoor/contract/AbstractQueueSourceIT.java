package dev.spoor.contract;

import static org.assertj.core.api.Assertions.assertThat;

import dev.spoor.config.CaptureConfig;
import dev.spoor.model.Offset;
import dev.spoor.testing.DatabaseType;
import java.util.List;
import org.junit.jupiter.api.Test;

/** The additional contract of a source that owns its log, and deletes acknowledged events. */
abstract class AbstractQueueSourceIT extends AbstractChangeSourceIT {
  AbstractQueueSourceIT(DatabaseType sourceType) {
    super(sourceType, CaptureConfig.QUEUE);
  }

  @Override
  Offset acknowledgeChanges(Changes changes) {
    Offset nextOffset = super.acknowledgeChanges(changes);
    changes
        .changeSet()
        .acknowledgement()
        .acknowledgeChanges(
            "delete from " + getQueueName() + " where id between ? and ?",
            List.of("first", "last"));
    return nextOffset;
  }

  private String getQueueName() {
    return changeSource.getTemplateParameters().get("queue");
  }

  @Test
  void shouldDeleteOnlyAcknowledgedEvents() {
    Offset offset = installCapture();
    fixture.commitToSource("insert into item values (4, 'd'), (5, 'e')");
    Changes changes = readChanges(offset);
    fixture.commitToSource("insert into item values (6, 'f')");
    assertThat(fixture.source.countRows(getQueueName())).isEqualTo(3);

    acknowledgeChanges(changes);

    assertThat(fixture.source.queryRows("select pk from " + getQueueName())).containsExactly("6");
  }

  @Test
  void shouldRemoveQueueAndTriggers() {
    installCapture();
    assertThat(fixture.source.listTriggers()).isNotEmpty();

    changeSource.removeCapture();

    assertThat(fixture.source.listTriggers()).isEmpty();
    assertThat(fixture.source.listAllTables()).containsExactly("item");
  }
}
