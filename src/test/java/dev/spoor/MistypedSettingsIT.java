package dev.spoor;

import dev.spoor.testing.CliFixture;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Settings as people type or paste them. */
class MistypedSettingsIT {
  @ParameterizedTest
  @ValueSource(
      strings = {
        "spoor.audit_percent",
        "Spoor.AuditPercent",
        "SPOOR_AUDIT_PERCENT",
        "spoor.audit-precent"
      })
  void shouldRejectMisspelledProperty(String name) {
    try (CliFixture cli = new CliFixture()) {
      cli.writeFile("application.properties", "spoor.source = shop.db\n" + name + " = 0");
      cli.writeJob("{{spoor.source}}", "copy.db", "");
      cli.runCommand("run", "--once").assertError(name, "Did you mean \"spoor.audit-percent\"?");
    }
  }

  @Test
  void shouldNameNoBreakSpaceInJobFile() {
    try (CliFixture cli = new CliFixture()) {
      cli.writeJob("shop.db", "copy.db", "schema:\u00a0full\nlog: queue\n");
      cli.runCommand("plan").assertError("Line 3 has a no-break space");
    }
  }
}
