package dev.spoor.search;

import static java.util.stream.Collectors.toSet;

import com.fasterxml.jackson.databind.JsonNode;
import dev.spoor.error.ConfigurationException;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Set;

/**
 * An index as the server lists it.
 *
 * @param job the job that created the index, or empty if spoor did not
 * @param alias the alias that the index was created for
 * @param definitionHash a hash of the settings, mappings and source columns
 */
public record IndexMetadata(
    String name,
    String uuid,
    Set<String> aliases,
    String job,
    String alias,
    String definitionHash,
    boolean usesSegmentReplication) {
  public static final int FORMAT_VERSION = 1;

  /** Lists the indexes whose names have the prefix of {@code client}, sorted by name. */
  public static List<IndexMetadata> listIndexes(SearchClient client) {
    String query =
        "?expand_wildcards=open,closed&filter_path=*.aliases,*.mappings._meta.spoor,"
            + "*.settings.index.uuid,*.settings.index.replication.type";
    JsonNode indexes = client.sendRequest("GET", "/" + client.getPrefix() + "*" + query, null);
    return indexes
        .propertyStream()
        .map(entry -> parseIndex(entry.getKey(), entry.getValue()))
        .sorted(Comparator.comparing(IndexMetadata::name))
        .toList();
  }

  private static IndexMetadata parseIndex(String name, JsonNode index) {
    JsonNode metadata = index.at("/mappings/_meta/spoor");
    // A cloned or restored index has the metadata of its original, under another name.
    boolean isManaged = metadata.path("index").asText().equals(name);
    if (isManaged) {
      checkFormat(name, metadata);
    }
    return new IndexMetadata(
        name,
        index.at("/settings/index/uuid").asText(),
        index.path("aliases").propertyStream().map(Map.Entry::getKey).collect(toSet()),
        isManaged ? metadata.path("job").asText() : "",
        metadata.path("alias").asText(),
        metadata.path("definition").asText(),
        index.at("/settings/index/replication/type").asText().equals("SEGMENT"));
  }

  public static void checkFormat(String subject, JsonNode document) {
    if (document.path("format").asInt() > FORMAT_VERSION) {
      throw new ConfigurationException(
          subject + " has format " + document.path("format") + ", from a newer spoor",
          "Upgrade spoor.");
    }
  }

  /** Writes require this alias, so that a delayed request cannot recreate a deleted index. */
  public static String getWriteAlias(String index) {
    return index + "-write";
  }

  /** Whether the index has {@code other} as its name or as an alias, or was created for it. */
  public boolean matchesName(String other) {
    return name.equals(other) || aliases.contains(other) || (!job.isEmpty() && alias.equals(other));
  }
}
