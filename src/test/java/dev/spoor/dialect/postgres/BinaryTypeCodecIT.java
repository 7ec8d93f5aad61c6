package dev.spoor.dialect.postgres;

import static org.assertj.core.api.Assertions.assertThat;

import dev.spoor.config.ConnectionUri;
import dev.spoor.context.JobContext;
import dev.spoor.error.ConnectionRole;
import dev.spoor.jdbc.ConnectionPool;
import dev.spoor.jdbc.JdbcSession;
import dev.spoor.jdbc.spi.Dialect;
import dev.spoor.jdbc.spi.ReadSpec;
import dev.spoor.model.Row;
import dev.spoor.model.TableName;
import dev.spoor.testing.CliFixture;
import dev.spoor.testing.DatabaseType;
import dev.spoor.testing.TestDatabase;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import org.junit.jupiter.api.Test;

class BinaryTypeCodecIT {
  @Test
  void shouldDecodeBinaryFormatLikeTextFormat() {
    try (TestDatabase database = DatabaseType.POSTGRES.createDatabase();
        ConnectionPool pool =
            new ConnectionPool(
                new JobContext(),
                ConnectionUri.parse(database.getAddress(), CliFixture.PROJECT_DIRECTORY),
                ConnectionRole.SOURCE)) {
      database.execute(
          """
          select setseed(0.5); create type mood as enum ('süß');
          create table all_types as select n, n % 2 = 0 as flag, (n - 500)::int2 as small, (random() * 9e18)::int8 * -1 as big,
            (random() * 10 ^ (n % 60 - 30))::float4 as float_value, random() * 10 ^ (n % 500 - 250) as double_value,
            round(((random() - 0.5) * 10 ^ (n % 60 - 20))::numeric, n % 37 - 6) as decimal_value,
            repeat(E'é\\t\\\\\\n', n % 3) as text_value, 'a'::char(3) as padded, 'süß'::mood as mood, decode(md5(n::text), 'hex') as bytes,
            md5(n::text)::uuid as id, '{"a":  1.50}'::json as doc, '{"a":  1.50}'::jsonb as docb,
            date '2000-01-01' + ((random() - 0.3) * 7e6)::int as day, time '00:00' + round(random()::numeric * 86400, n % 7) * interval '1 s' as time_of_day,
            local_time, local_time::timestamptz as instant
          from generate_series(1, 1000) n,
            lateral (select timestamp '2000-01-01' + round((random() - 0.3)::numeric * 6e11, n % 7) * interval '1 s' + n * interval '1 us') m(local_time);
          insert into all_types(n, float_value, double_value, decimal_value, day, time_of_day, local_time, instant) values
            (-1, 'NaN', '-0', 'NaN', 'infinity', '24:00', 'infinity', '-infinity'),
            (-2, '-0', 'infinity', '-infinity', '-infinity', '00:00', '0001-12-31 BC', '0001-01-01 00:00:00.1+00'),
            (-3, null, null, 0.000, '0001-01-01', null, null, null)""");
      try (JdbcSession session = pool.beginTransaction(Dialect.TransactionMode.READ, List.of())) {
        ReadSpec spec =
            ReadSpec.forAllColumns(
                pool.getDialect()
                    .getCatalogReader()
                    .readSchema(session, Set.of())
                    .findTable(TableName.of("all_types"))
                    .orElseThrow(),
                "");
        List<Row> binaryRows = new ArrayList<>();
        List<Row> textRows = new ArrayList<>();
        pool.getDialect().getRowReader().scanRows(session, spec, binaryRows::add);
        pool.getDialect().getRowReader().readFirstRows(session, spec, 2000, textRows::add);
        assertThat(binaryRows).hasSize(1003).hasOnlyElementsOfType(BinaryCopyRow.class);
        assertThat(textRows).hasOnlyElementsOfType(TextCopyRow.class);
        for (int i = 0; i < binaryRows.size(); i++) {
          assertThat(binaryRows.get(i).values()).isEqualTo(textRows.get(i).values());
        }
      }
    }
  }
}
