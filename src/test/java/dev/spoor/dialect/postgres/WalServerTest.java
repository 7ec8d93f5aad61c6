package dev.spoor.dialect.postgres;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Test;

class WalServerTest {
  @Test
  void shouldParseContextWithoutPublicationFields() {
    assertThat(WalServer.parse("7-16384 1 1700000000.5 abc"))
        .isEqualTo(new WalServer("7-16384", 1, "1700000000.5", "abc", 0, 0));
  }

  @Test
  void shouldParseFormattedContext() {
    WalServer server = new WalServer("7-16384", 1, "1700000000.5", "abc", 731, 16400);

    assertThat(WalServer.parse(server.format())).isEqualTo(server);
  }
}
