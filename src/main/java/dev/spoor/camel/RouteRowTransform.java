package dev.spoor.camel;

import dev.spoor.model.TableName;
import dev.spoor.pipeline.RowTransform;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** A job's {@code steps} route. */
record RouteRowTransform(RouteInvoker route, String getVersion) implements RowTransform {
  @Override
  public List<? extends Map<?, ?>> transformRows(
      TableName table, List<Map<String, @Nullable Object>> rows) {
    Object body = route.call(rows, Map.of("table", table.toString()));
    if (!(body instanceof Collection<?> result)
        || !result.stream().allMatch(Map.class::isInstance)) {
      throw route.createError(
          "must end with a list of maps as its body, not "
              + (body == null ? "nothing" : "this " + body.getClass().getSimpleName()),
          null);
    }
    return result.stream().<Map<?, ?>>map(Map.class::cast).toList();
  }
}
