package dev.spoor.config;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.spoor.error.ConfigurationException;
import java.nio.file.Path;
import java.util.Map;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class ConnectionUriTest {
  private static final Path DIRECTORY = Path.of("/data");

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
      shop.db                               | sqlite     | /data/shop.db
      sqlite:file:../shop.db?mode=ro        | sqlite     | /shop.db
      ./a:b                                 | sqlite     | /data/a:b
      POSTGRES://app:hunter2@db:5432/shop   | postgres   | postgres://db:5432/shop
      jdbc:mysql://db/shop?password=hunter2 | mysql      | mysql://db/shop
      postgresql://db/shop?user=me@db       | postgresql | postgresql://db/shop
      """)
  void shouldParseAddressAndPrintItWithoutSecrets(String input, String scheme, String expected) {
    ConnectionUri uri = ConnectionUri.parse(input, DIRECTORY);
    assertThat(uri.scheme()).isEqualTo(scheme);
    assertThat(uri).hasToString(expected);
  }

  @ParameterizedTest
  @CsvSource({"p%40ss, p@ss", "p@ss, p@ss", "a+b, a+b", "100%, 100%"})
  void shouldDecodeAndRedactPassword(String encoded, String expected) {
    ConnectionUri uri = ConnectionUri.parse("mysql://app:" + encoded + "@db/shop", DIRECTORY);
    assertThat(uri.credentials()).isEqualTo(Map.of("user", "app", "password", expected));
    assertThat(uri.redact("rejected " + expected)).isEqualTo("rejected ***");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
      "mysql://app:hunter2@db/shop"    | has quotes around it
      host=db password=hunter2         | neither a URL nor a path
      app:hunter2@db/shop              | neither a URL nor a path
      mysql://app:hunter2/shop         | not a valid address
      mysql://db/shop;password=hunter2 | not a valid address
      """)
  void shouldRejectMalformedAddressWithoutQuotingIt(String input, String expected) {
    assertThatThrownBy(() -> ConnectionUri.parse(input, DIRECTORY))
        .isInstanceOf(ConfigurationException.class)
        .hasMessageContaining(expected)
        .hasMessageNotContaining("hunter2");
  }
}
