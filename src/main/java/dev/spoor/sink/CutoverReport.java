package dev.spoor.sink;

import com.fasterxml.jackson.annotation.JsonProperty;
import java.util.List;
import java.util.stream.Stream;

/**
 * What a cutover, or one of its steps, has done. Targets store it.
 *
 * @param remaining what is left to do by hand
 */
public record CutoverReport(
    @JsonProperty("checked") List<String> checked,
    @JsonProperty("set") List<String> completed,
    @JsonProperty("remaining") List<String> remaining) {

  public static CutoverReport of(List<String> completed, List<String> remaining) {
    return new CutoverReport(List.of(), completed, remaining);
  }

  public CutoverReport mergeWith(CutoverReport other) {
    return new CutoverReport(
        concatLines(checked, other.checked),
        concatLines(completed, other.completed),
        concatLines(remaining, other.remaining));
  }

  private static List<String> concatLines(List<String> first, List<String> second) {
    return Stream.concat(first.stream(), second.stream()).toList();
  }
}
