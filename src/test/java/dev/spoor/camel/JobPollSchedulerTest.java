package dev.spoor.camel;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import org.apache.camel.impl.DefaultCamelContext;
import org.apache.camel.support.ScheduledPollConsumer;
import org.junit.jupiter.api.Test;

class JobPollSchedulerTest {
  @Test
  void shouldNotPollBeforeConsumerHasStarted() throws Exception {
    CompletableFuture<Boolean> firstPoll = new CompletableFuture<>();
    try (var context = new DefaultCamelContext()) {
      context.start();
      var consumer =
          new ScheduledPollConsumer(context.getEndpoint("direct:poll"), exchange -> {}) {
            @Override
            protected void doStart() throws Exception {
              super.doStart();
              await()
                  .pollDelay(Duration.ofMillis(200))
                  .untilAsserted(() -> assertThat(isSchedulerStarted()).isTrue());
            }

            @Override
            protected int poll() {
              return 0;
            }
          };
      consumer.setScheduler(
          new JobPollScheduler(
              "poll",
              () -> {
                firstPoll.complete(consumer.isStarted());
                return Duration.ofHours(1);
              }));
      consumer.start();
      assertThat(firstPoll.get(30, TimeUnit.SECONDS)).isTrue();
      consumer.stop();
    }
  }
}
