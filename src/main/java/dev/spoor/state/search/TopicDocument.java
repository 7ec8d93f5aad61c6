package dev.spoor.state.search;

import com.fasterxml.jackson.annotation.JsonProperty;
import com.fasterxml.jackson.databind.JsonNode;
import dev.spoor.model.Json;
import dev.spoor.model.partition.TopicProgress;
import dev.spoor.search.IndexMetadata;
import java.util.Map;
import java.util.TreeMap;

/** A job's progress in one topic, as one document that is replaced by compare-and-set. */
public final class TopicDocument {
  static final String KIND = "topic";

  /**
   * The latest attempt to write a partition's records.
   *
   * @param version the external version of its writes, which is close to its time in milliseconds
   * @param holder the replica whose attempt has not committed; empty if it has
   */
  public record Claim(
      @JsonProperty("version") long version, @JsonProperty("holder") String holder) {
    public static final Claim NONE = new Claim(0, "");
  }

  @JsonProperty("format")
  int format = IndexMetadata.FORMAT_VERSION;

  @JsonProperty("kind")
  String kind = KIND;

  @JsonProperty("job")
  String jobName = "";

  @JsonProperty("topic")
  String topic = "";

  @JsonProperty("progress")
  public TopicProgress progress = new TopicProgress();

  @JsonProperty("claims")
  public Map<Integer, Claim> claims = new TreeMap<>();

  static TopicDocument parseJson(JsonNode source) {
    IndexMetadata.checkFormat("the target's topic " + source.path("topic").asText(), source);
    return Json.read(source.toString(), TopicDocument.class);
  }

  public Claim getClaim(int partition) {
    return claims.getOrDefault(partition, Claim.NONE);
  }
}
