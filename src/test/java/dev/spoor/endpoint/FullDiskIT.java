package dev.spoor.endpoint;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.spoor.testing.DatabaseType;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import org.junit.jupiter.api.Test;

/** Each write to {@code /dev/full} fails as one to a full disk does. */
class FullDiskIT extends AbstractFileTargetIT {
  @Test
  void shouldParkAndAcknowledgeNothingWhileDiskIsFull() throws IOException {
    createJob(
        DatabaseType.SQLITE,
        "create table item(id integer primary key, n int); insert into item values (1, 1), (2, 2)",
        "file:changes",
        "");
    Path fullDevice = Path.of("/dev/full");
    assumeTrue(Files.isWritable(fullDevice), "there is no /dev/full");
    runOnce();
    Path file = cli.directory.resolve("changes/item.jsonl");
    Path savedFile = Files.move(file, cli.directory.resolve("saved"));
    Files.createSymbolicLink(file, fullDevice);
    changeSource(
        "delete from item where id = 1; update item set n = 5; insert into item values (3, 3)");

    cli.runCommand("run", "--once")
        .assertError("cannot append to the file", "No space left on device");
    assertThat(source.countRows("cdc_event_main")).isEqualTo(3);

    Files.delete(file);
    // The disk filled up in the middle of an event.
    Files.writeString(
        Files.move(savedFile, file), "{\"table\":\"item\",\"act", StandardOpenOption.APPEND);
    syncAndCompare("item");
  }
}
