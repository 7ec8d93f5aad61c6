package dev.spoor.sink.search;

import static dev.spoor.search.IndexMetadata.getWriteAlias;
import static dev.spoor.search.SearchClient.toPath;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.spoor.error.ConfigurationException;
import dev.spoor.search.IndexMetadata;
import dev.spoor.search.ResponseStatus;
import dev.spoor.search.SearchClient;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/**
 * One alias of a job: the definition that its index should have, and the existing indexes.
 *
 * @param definition the expected settings and mappings
 * @param definitionHash a hash of {@code definition} and of the table's settings
 * @param keepsIndex whether the index cannot be rebuilt from the source, and so only gains fields
 * @param excludedFields the names of the source's columns that the job does not read
 */
record AliasPlan(
    String job,
    String alias,
    ObjectNode definition,
    String definitionHash,
    List<IndexMetadata> indexes,
    boolean keepsIndex,
    List<String> excludedFields) {
  private static final String REFRESH_INTERVAL = "index.refresh_interval";
  private static final String EXCLUDE_VECTORS = "index.mapping.exclude_source_vectors";
  private static final Object HIDDEN_ALIAS = Map.of("is_hidden", true);

  /** Returns the index that has the expected definition, whether or not it is published. */
  Optional<IndexMetadata> findCurrentIndex() {
    return indexes.stream()
        .filter(
            index ->
                isManaged(index) && (keepsIndex || index.definitionHash().equals(definitionHash)))
        .min(Comparator.comparing(index -> !hasAlias(index)));
  }

  boolean isPublished() {
    return findCurrentIndex().filter(this::hasAlias).isPresent() && !replacesIndex();
  }

  /** Whether the alias points at an index other than the current one. */
  boolean replacesIndex() {
    return indexes.stream().anyMatch(index -> hasAlias(index) && !isCurrent(index));
  }

  /** Returns an index behind the alias that this job did not create. */
  Optional<IndexMetadata> findUnmanagedIndex() {
    return indexes.stream().filter(index -> hasAlias(index) && !isManaged(index)).findFirst();
  }

  /** Lists the indexes whose definition was replaced before they were published. */
  List<IndexMetadata> listAbandonedIndexes() {
    return indexes.stream()
        .filter(index -> isDeletable(index) && !hasAlias(index) && !isCurrent(index))
        .toList();
  }

  /** Whether the current index was created for another definition. */
  boolean needsNewFields() {
    return findCurrentIndex()
        .filter(index -> !index.definitionHash().equals(definitionHash))
        .isPresent();
  }

  boolean isApplied() {
    return listAbandonedIndexes().isEmpty()
        && !needsNewFields()
        && findCurrentIndex()
            .filter(index -> index.aliases().contains(getWriteAlias(index.name())))
            .isPresent();
  }

  /**
   * Deletes abandoned indexes, and creates the current index or its missing write alias. Documents
   * are written with the external {@code version}.
   */
  void applyChanges(SearchClient client, long version) {
    for (IndexMetadata index : listAbandonedIndexes()) {
      client.sendRequest("DELETE", toPath(index.name()), null, ResponseStatus::isNotFound);
    }
    Optional<String> current = findCurrentIndex().map(IndexMetadata::name);
    if (current.isPresent()) {
      // Elasticsearch 9 refuses is_hidden in a request to the index's own _alias path.
      Object action =
          Map.of("index", current.get(), "alias", getWriteAlias(current.get()), "is_hidden", true);
      client.sendRequest("POST", "/_aliases", Map.of("actions", List.of(Map.of("add", action))));
      if (needsNewFields()) {
        removeExcludedFields(client, current.get(), version);
        addFields(client, current.get());
      }
      return;
    }
    long nowMillis = client.getContext().getClock().now().toEpochMilli();
    String name = alias + "-" + Long.toString(nowMillis, Character.MAX_RADIX);
    ObjectNode body = buildBody(name);
    // No search reads the index until it is published.
    body.withObject("/settings").put(REFRESH_INTERVAL, "-1");
    body.putPOJO("aliases", Map.of(getWriteAlias(name), HIDDEN_ALIAS));
    if (body.path("mappings").findValuesAsText("type").stream()
        .anyMatch(type -> type.matches("(dense|sparse)_vector|rank_vectors"))) {
      // By default, Elasticsearch 9.2 and later omit vectors from _source.
      ObjectNode bodyWithVectors = body.deepCopy();
      bodyWithVectors.withObject("/settings").put(EXCLUDE_VECTORS, false);
      if (client.sendRequest("PUT", toPath(name), bodyWithVectors, this::checkError).isPresent()) {
        return;
      }
    }
    client.sendRequest("PUT", toPath(name), body, this::checkError);
  }

  /** Returns the definition, with the metadata by which spoor recognizes the index {@code name}. */
  private ObjectNode buildBody(String name) {
    ObjectNode body = definition.deepCopy();
    ObjectNode metadata = body.withObject("/mappings/_meta").putObject("spoor");
    metadata.put("format", IndexMetadata.FORMAT_VERSION).put("job", job).put("index", name);
    metadata.put("alias", alias).put("definition", definitionHash);
    return body;
  }

  /** Returns the job's newest index, whatever its definition. */
  Optional<IndexMetadata> findLatestIndex() {
    return indexes.stream().filter(this::isManaged).max(Comparator.comparing(IndexMetadata::name));
  }

  /**
   * Gives the newest index the expected mappings. Returns false if there is none, or a field's type
   * differs.
   */
  boolean extendLatestIndex(SearchClient client) {
    return findLatestIndex()
        .flatMap(
            index ->
                client.sendRequest(
                    "PUT",
                    toPath(index.name()) + "/_mapping",
                    buildBody(index.name()).path("mappings"),
                    status -> status.status() == 400))
        .isPresent();
  }

  /** Call before {@link #addFields}, so that a failure is retried. */
  private void removeExcludedFields(SearchClient client, String index, long version) {
    JsonNode stored =
        client
            .sendRequest("GET", toPath(index) + "/_mapping", null)
            .path(index)
            .at("/mappings/properties");
    JsonNode expected = definition.at("/mappings/properties");
    List<String> fields =
        excludedFields.stream().filter(name -> stored.has(name) && !expected.has(name)).toList();
    if (!fields.isEmpty()) {
      new FieldRemover(client, fields).rewriteDocuments(index, version);
    }
  }

  /** A field that exists keeps its type: the server refuses to change that. */
  private void addFields(SearchClient client, String index) {
    String path = toPath(index) + "/_mapping";
    definition
        .at("/mappings/properties")
        .forEachEntry(
            (name, field) ->
                client.sendRequest(
                    "PUT",
                    path,
                    Map.of("properties", Map.of(name, field)),
                    status -> status.status() == 400));
    client.sendRequest("PUT", path, Map.of("_meta", buildBody(index).at("/mappings/_meta")));
  }

  /** Whether the server still has {@link #indexes}. */
  boolean matchesServer(List<IndexMetadata> actual) {
    return indexes.equals(actual.stream().filter(index -> index.matchesName(alias)).toList());
  }

  /** Returns true if the server lacks the setting for vectors. Throws for an invalid definition. */
  private boolean checkError(ResponseStatus status) {
    if (status.reason().contains("unknown setting [" + EXCLUDE_VECTORS)
        && !definition.path("settings").has(EXCLUDE_VECTORS)) {
      return true;
    } else if (status.status() == 400) {
      throw new ConfigurationException(
          "the target rejects the index " + alias + ": " + status,
          "Fix the job's index settings and mappings. The alias is unchanged.");
    }
    return false;
  }

  /** Moves the alias to the current index and deletes the job's previous index, atomically. */
  void publishIndex(SearchClient client) {
    String name = findCurrentIndex().orElseThrow().name();
    List<Object> actions = new ArrayList<>();
    actions.add(Map.of("add", Map.of("index", name, "alias", alias)));
    for (IndexMetadata index : indexes) {
      if (hasAlias(index) && !isCurrent(index)) {
        actions.add(
            isDeletable(index)
                ? Map.of("remove_index", Map.of("index", index.name()))
                : Map.of("remove", Map.of("index", index.name(), "alias", alias)));
      }
    }
    JsonNode interval = definition.path("settings").get(REFRESH_INTERVAL);
    Object settings = Collections.singletonMap(REFRESH_INTERVAL, interval);
    client.sendRequest("PUT", toPath(name) + "/_settings", settings);
    client.refreshIndex(name);
    client.sendRequest("POST", "/_aliases", Map.of("actions", actions));
  }

  /** An index to which a user added an alias is never deleted. */
  private boolean isDeletable(IndexMetadata index) {
    return isManaged(index)
        && List.of(alias, getWriteAlias(index.name())).containsAll(index.aliases());
  }

  private boolean isManaged(IndexMetadata index) {
    return index.job().equals(job) && index.alias().equals(alias);
  }

  private boolean isCurrent(IndexMetadata index) {
    return findCurrentIndex().equals(Optional.of(index));
  }

  private boolean hasAlias(IndexMetadata index) {
    return index.aliases().contains(alias);
  }
}
