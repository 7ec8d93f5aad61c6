package dev.spoor.config;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.spoor.error.ConfigurationException;
import java.io.IOException;
import java.io.InputStream;
import java.nio.ByteBuffer;
import java.nio.charset.CharacterCodingException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;

/** Reads the text files that users write. */
public final class ConfigFiles {
  private static final int MAX_BYTES = 1 << 20;

  private ConfigFiles() {}

  /** Reads {@code file} as UTF-8, without a byte order mark. */
  public static String readFile(Path file) {
    try (InputStream in = Files.newInputStream(file)) {
      return readText(file.toString(), in);
    } catch (NoSuchFileException e) {
      throw new ConfigurationException(file + " does not exist", "Check the path.", e);
    } catch (IOException e) {
      throw new ConfigurationException(
          "cannot read " + file + ": " + e, "Check that it is a file, and its permissions.", e);
    }
  }

  /** Like {@link #readFile}, for a stream whose errors name {@code file}. */
  public static String readText(String file, InputStream in) throws IOException {
    try {
      byte[] bytes = in.readNBytes(MAX_BYTES + 1);
      if (bytes.length > MAX_BYTES) {
        throw new ConfigurationException(
            file + " is larger than the limit of 1 MiB", "Shorten or split it.");
      }
      String text = UTF_8.newDecoder().decode(ByteBuffer.wrap(bytes)).toString();
      return text.replaceFirst("^\uFEFF", "");
    } catch (CharacterCodingException e) {
      throw new ConfigurationException(
          file + " is not UTF-8", "Save it with the encoding UTF-8.", e);
    }
  }

  /** Lists the YAML files in {@code directory}, sorted by name. */
  public static List<Path> listYamlFiles(Path directory) {
    if (!Files.isDirectory(directory)) {
      return List.of();
    }
    try (Stream<Path> files = Files.list(directory)) {
      return files
          .filter(file -> file.getFileName().toString().matches("(?i)[^.].*\\.ya?ml"))
          .sorted()
          .toList();
    } catch (IOException e) {
      throw new ConfigurationException("cannot list " + e, "Check the directory's permissions.", e);
    }
  }

  /** Returns the name of {@code file} without its extension. */
  public static String getBaseName(Path file) {
    return file.getFileName().toString().replaceFirst("\\.[^.]*$", "");
  }
}
