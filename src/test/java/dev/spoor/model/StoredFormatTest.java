package dev.spoor.model;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.spoor.config.CaptureConfig;
import dev.spoor.config.JobOverrides;
import dev.spoor.error.CorruptStateException;
import java.math.BigDecimal;
import java.util.List;
import java.util.Set;
import org.junit.jupiter.api.Test;

/** Golden texts of format version 1. A failure here means that installations would be damaged. */
class StoredFormatTest {
  @Test
  void shouldEncodeTypeForFingerprint() {
    assertThat(
            FingerprintEncoder.encodeType(
                new ColumnType(TypeCategory.DECIMAL, "mysql", "decimal(8,2)", 8, 2, false)))
        .isEqualTo(
            "Type[kind=DECIMAL, engine=mysql, declared=decimal(8,2), size=8, scale=2, padded=false]");
  }

  @Test
  void shouldKeepNamesOfTypeCategories() {
    assertThat(Json.write(TypeCategory.values()).replace("\"", ""))
        .isEqualTo(
            "[BOOLEAN,INTEGER,DECIMAL,FLOAT,DOUBLE,BINARY,BITS,TEXT,DATE,TIME,TIMESTAMP,INSTANT,UUID,JSON,ARRAY,ENUM,OTHER,ANY]");
  }

  @Test
  void shouldEncodeColumnFlagsInStoredOrder() {
    assertThat(
            FingerprintEncoder.encodeFlags(
                Set.of(
                    Column.Flag.INEXACT_EQUALITY,
                    Column.Flag.GENERATED,
                    Column.Flag.DEFAULTED,
                    Column.Flag.NOT_NULL)))
        .isEqualTo("[NOT_NULL, DEFAULTED, GENERATED, LOOSE]");
  }

  @Test
  void shouldEncodeDocumentNodes() {
    assertThat(FingerprintEncoder.encodeSortKey(true, 2, false))
        .isEqualTo("Order[ofLink=true, position=2, descending=false]");
    assertThat(
            List.of(
                FingerprintEncoder.encodeNodeType(false, false),
                FingerprintEncoder.encodeNodeType(true, false),
                FingerprintEncoder.encodeNodeType(false, true)))
        .containsExactly("OBJECT", "VALUE", "LINK");
  }

  @Test
  void shouldKeepEncodingAndHashOfKeys() {
    Key key = new Key(7L, "é", null, true, 1.5, new BigDecimal("2.50"));
    String stored =
        "AAZpAAAAAAAAAAdzAAAAAAAAAALDqW4AAAAAAAAAAGIAAAAAAAAAAWQ/+AAAAAAAAG0AAAAAAAAABDIuNTA=";
    assertThat(key.encode()).isEqualTo(stored);
    assertThat(Key.decode(stored)).isEqualTo(key);
    assertThat(key.computeDigest()).isEqualTo(2475493127907085615L);
    assertThat(RowCodec.hashText("pin")).isEqualTo("b051466b613ff48e");
  }

  @Test
  void shouldKeepJsonOfStoredOptions() {
    String stored =
        """
        {"tables":["a"],"noInstall":true,"log":{"kind":"ledger","branch":"b","history":true,"since":"s","pulls":"p"}}""";
    JobOverrides options =
        new JobOverrides(List.of("a"), true, new CaptureConfig("ledger", "b", true, "s", "p"), "");
    assertThat(options.toJson()).isEqualTo(stored);
    assertThat(Json.read(stored, JobOverrides.class)).isEqualTo(options);
  }

  @Test
  void shouldReportCorruptStateApartFromInvalidRowValue() {
    assertThatThrownBy(() -> Json.read("{", JobOverrides.class))
        .isInstanceOf(CorruptStateException.class);
    assertThatThrownBy(() -> Json.parse("{")).isInstanceOf(ValueConversionException.class);
  }
}
