package dev.spoor.sink.endpoint;

import static java.util.Objects.requireNonNull;

import dev.spoor.config.EndpointConfig;
import dev.spoor.error.ConnectionRole;
import dev.spoor.error.DataStoreException;
import dev.spoor.error.ErrorCategory;
import java.io.BufferedOutputStream;
import java.io.File;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.ByteBuffer;
import java.nio.channels.Channels;
import java.nio.channels.FileChannel;
import java.nio.channels.FileLock;
import java.nio.channels.OverlappingFileLockException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.InvalidPathException;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.List;
import java.util.Map;
import org.apache.commons.lang3.StringUtils;
import org.apache.commons.lang3.SystemUtils;
import org.apache.commons.lang3.exception.ExceptionUtils;

/**
 * Appends events to {@code TABLE.jsonl}, and forces them to disk. It opens the file for each batch,
 * so the file can be rotated by renaming it.
 */
final class FileTransport implements EventTransport {
  private static final int BUFFER_SIZE = 1 << 16;
  private static final List<String> EVENT_PREFIXES = List.of("{\"table\":\"", "{\"schema\":");

  @Override
  public Map<Integer, String> sendEvents(EventBatch batch) {
    EndpointConfig destination = batch.getDestination();
    try {
      appendEvents(resolveFile(destination).toPath(), batch);
      return Map.of();
    } catch (OverlappingFileLockException e) {
      throw createError(destination, ErrorCategory.BUSY, "another writer has locked the file", e);
    } catch (IOException | InvalidPathException e) {
      String reason = "cannot append to the file: " + ExceptionUtils.getMessage(e);
      throw createError(destination, ErrorCategory.OTHER, reason, e);
    }
  }

  @Override
  public boolean hasEarlierEvents(EventBatch batch) {
    File file = resolveFile(batch.getDestination());
    return file.isFile() && file.length() > 0;
  }

  private static File resolveFile(EndpointConfig destination) {
    File file = new File(destination.getPath());
    return file.isAbsolute()
        ? file
        : new File(destination.directory().toAbsolutePath().toFile(), file.getPath());
  }

  private static DataStoreException createError(
      EndpointConfig destination, ErrorCategory category, String reason, Exception cause) {
    return new DataStoreException(
        ConnectionRole.TARGET, destination.toString(), category, reason, category.getHint(), cause);
  }

  private static void appendEvents(Path file, EventBatch batch) throws IOException {
    Path directory = requireNonNull(file.getParent());
    createDirectory(directory);
    try (FileChannel channel =
            FileChannel.open(
                file,
                StandardOpenOption.CREATE,
                StandardOpenOption.READ,
                StandardOpenOption.WRITE);
        FileLock lock = channel.tryLock()) {
      if (lock == null) {
        throw new OverlappingFileLockException();
      } else if (channel.size() == 0) {
        forceDirectory(directory);
      }
      repairLastLine(channel);
      OutputStream out = new BufferedOutputStream(Channels.newOutputStream(channel), BUFFER_SIZE);
      for (int i = 0; i < batch.getSize(); i++) {
        out.write(batch.serializeEvent(i));
        out.write('\n');
      }
      out.flush();
      channel.force(false);
    }
  }

  private static void createDirectory(Path directory) throws IOException {
    Path parent = directory.getParent();
    if (parent != null && !Files.isDirectory(directory)) {
      createDirectory(parent);
      Files.createDirectories(directory);
      forceDirectory(parent);
    }
  }

  /** Without this, a power failure can lose a new file although its contents were forced. */
  private static void forceDirectory(Path directory) throws IOException {
    if (!SystemUtils.IS_OS_WINDOWS) {
      try (FileChannel channel = FileChannel.open(directory)) {
        channel.force(true);
      }
    }
  }

  /**
   * Positions {@code channel} at its end, at the start of a line. A torn event is cut off, since it
   * was never acknowledged and is sent again. Any other text stays, and gets its line break.
   */
  private static void repairLastLine(FileChannel channel) throws IOException {
    long size = channel.size();
    long lineStart = size;
    for (int length = 1, index = -1; index < 0 && lineStart > 0; length = BUFFER_SIZE) {
      long offset = Math.max(0, lineStart - length);
      index = readText(channel, offset, lineStart - offset).lastIndexOf('\n');
      lineStart = offset + index + 1;
    }
    channel.position(size);
    if (lineStart < size) {
      // After a power failure, the unwritten part of a file can read as zero bytes.
      String start =
          StringUtils.substringBefore(
              readText(channel, lineStart, Math.min(size - lineStart, 10)), '\0');
      if (EVENT_PREFIXES.stream().anyMatch(prefix -> prefix.startsWith(start))) {
        channel.truncate(lineStart);
      } else {
        channel.write(ByteBuffer.wrap(new byte[] {'\n'}));
      }
    }
  }

  /** Returns one character per byte. */
  private static String readText(FileChannel channel, long offset, long length) throws IOException {
    byte[] bytes = Channels.newInputStream(channel.position(offset)).readNBytes((int) length);
    return new String(bytes, StandardCharsets.ISO_8859_1);
  }
}
