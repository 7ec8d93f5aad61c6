package dev.spoor.state.search;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.spoor.state.Alert;
import dev.spoor.state.AlertStore;
import dev.spoor.state.search.StateIndex.VersionedDocument;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** A job's alerts, as one document of the state index that is replaced by compare-and-set. */
record SearchAlertStore(StateIndex stateIndex) implements AlertStore {
  private static final String KIND = "alerts";

  @Override
  public List<Alert> listAlerts() {
    return parseAlerts(stateIndex.readDocument(KIND).orElse(null));
  }

  @Override
  public void saveAlert(Alert alert) {
    updateAlerts(
        alerts -> {
          alerts.removeIf(other -> other.matches(alert.type(), alert.table()));
          return alerts.add(alert);
        });
  }

  @Override
  public void deleteAlerts(Predicate<Alert> filter) {
    updateAlerts(alerts -> alerts.removeIf(filter));
  }

  /** {@code update} modifies the list, and returns whether it did. */
  private void updateAlerts(Predicate<List<Alert>> update) {
    VersionedDocument stored;
    List<Alert> alerts;
    do {
      stored = stateIndex.readDocument(KIND).orElse(null);
      alerts = parseAlerts(stored);
    } while (update.test(alerts)
        && stateIndex.compareAndSet(KIND, stored, encodeAlerts(alerts)).isEmpty());
  }

  private static ObjectNode encodeAlerts(List<Alert> alerts) {
    ObjectNode document = StateIndex.createDocument(KIND);
    ArrayNode array = document.putArray("alerts");
    for (Alert alert : alerts) {
      array
          .addObject()
          .put("type", alert.type().name())
          .put("source", alert.table())
          .put("rowCount", alert.rowCount())
          .put("message", alert.message());
    }
    return document;
  }

  private static List<Alert> parseAlerts(@Nullable VersionedDocument stored) {
    List<Alert> alerts = new ArrayList<>();
    if (stored != null) {
      for (JsonNode alert : stored.source().path("alerts")) {
        alerts.add(
            new Alert(
                Alert.Type.valueOf(alert.path("type").asText()),
                alert.path("source").asText(),
                alert.path("rowCount").asLong(),
                alert.path("message").asText()));
      }
    }
    return alerts;
  }
}
