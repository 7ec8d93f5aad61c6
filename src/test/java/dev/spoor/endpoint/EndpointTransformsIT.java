package dev.spoor.endpoint;

import static org.assertj.core.api.Assertions.assertThat;

import dev.spoor.testing.CliFixture;
import dev.spoor.testing.DatabaseType;
import dev.spoor.testing.TestDatabase;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

/** Computed columns, views and aggregates, into an endpoint. */
class EndpointTransformsIT {
  private final CliFixture cli = new CliFixture();
  private final TestDatabase source = DatabaseType.POSTGRES.createDatabase();

  @AfterEach
  void close() {
    cli.close();
    source.close();
  }

  private void assertRebuilds(String name, String query) {
    Events.assertRebuilds(Events.readEvents(cli, "changes/" + name + ".jsonl"), source, query);
  }

  @Test
  void shouldSendComputedColumnsViewsAndAggregates() {
    source.execute(
        """
        create table shop(id int primary key); insert into shop values (1), (2);
        create table sale(id int primary key, shop_id int references shop, cents int);
        insert into sale values (1, 1, 10), (2, 1, 20), (3, 2, 50);
        create view total as select shop_id, sum(cents) as cents from sale group by 1;
        create view price as select cents from sale""");
    cli.writeJob(
        source.getAddress(),
        "file:changes",
        """
        tables:
          sale: { compute: { share: 100 / cents } }
          total: { key: [shop_id] }
          price: { key: [cents] }
        documents:
          shops: { table: shop, nest: { sale_count: { count: sale } } }
        """);
    cli.runCommand("run", "--once").assertExitStatus(0);
    // The first row cannot be computed, and the second repeats a key of the view price.
    source.execute("delete from sale where id = 3; insert into sale values (4, 1, 0), (5, 1, 10)");
    cli.runCommand("run", "--once").assertExitStatus(1);
    assertRebuilds("sale", "(select *, 100 / cents from sale where cents > 0) s");
    assertRebuilds("total", "total");
    source.execute("update sale set cents = id where id > 3");
    cli.runCommand("run", "--once").assertExitStatus(0);
    cli.runCommand("verify").assertExitStatus(0);
    assertRebuilds("sale", "(select *, 100 / cents from sale) s");
    assertRebuilds("price", "price");
    assertThat(Events.rebuildRows(Events.readEvents(cli, "changes/shops.jsonl")))
        .containsExactlyInAnyOrder("1|4", "2|0");
  }
}
