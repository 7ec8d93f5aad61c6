package dev.spoor.testing;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Function;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.NewTopic;
import org.apache.kafka.clients.admin.OffsetSpec;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.common.KafkaFuture;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.acl.AccessControlEntry;
import org.apache.kafka.common.acl.AclBinding;
import org.apache.kafka.common.acl.AclBindingFilter;
import org.apache.kafka.common.acl.AclOperation;
import org.apache.kafka.common.acl.AclPermissionType;
import org.apache.kafka.common.resource.PatternType;
import org.apache.kafka.common.resource.ResourcePattern;
import org.apache.kafka.common.resource.ResourceType;
import org.apache.kafka.common.serialization.StringDeserializer;
import org.springframework.util.FileSystemUtils;

/** A real KRaft broker on loopback, which tests share. It is killed when the JVM exits. */
public final class KafkaBroker {
  private static final String SECURED_SETTINGS =
      """
      listeners=PLAINTEXT://%1$s,CONTROLLER://%2$s,SASL_SSL://%3$s
      inter.broker.listener.name=PLAINTEXT
      listener.security.protocol.map=PLAINTEXT:PLAINTEXT,CONTROLLER:PLAINTEXT,SASL_SSL:SASL_SSL
      sasl.enabled.mechanisms=PLAIN
      listener.name.sasl_ssl.plain.sasl.jaas.config=org.apache.kafka.common.security.plain.PlainLoginModule required user_app="%4$s";
      ssl.keystore.location=store.p12
      ssl.keystore.password=%4$s
      authorizer.class.name=org.apache.kafka.metadata.authorizer.StandardAuthorizer
      allow.everyone.if.no.acl.found=true
      super.users=User:ANONYMOUS
      auto.create.topics.enable=false
      group.min.session.timeout.ms=1000
      transaction.state.log.num.partitions=1
      log.cleaner.enable=true
      log.cleaner.backoff.ms=200
      log.cleaner.dedupe.buffer.size=2000000
      """;

  private static KafkaBroker shared;
  private static KafkaBroker secured;

  private final ServerProcess server = ServerProcess.allocateServer("kafka");
  private final AtomicInteger prefixCounter = new AtomicInteger();
  private final String securedAddress = allocateAddress();
  private volatile Process process;

  private KafkaBroker(boolean isSecured) throws IOException {
    String controller = allocateAddress();
    CompletableFuture<Process> keyStore =
        isSecured ? createKeyStore().onExit() : CompletableFuture.completedFuture(null);
    Files.writeString(
        server.directory().resolve("server.properties"),
        """
        process.roles=broker,controller
        node.id=1
        controller.quorum.voters=1@%2$s
        controller.listener.names=CONTROLLER
        listeners=PLAINTEXT://%1$s,CONTROLLER://%2$s
        log.dirs=data
        num.partitions=4
        log.cleaner.enable=false
        broker.heartbeat.interval.ms=250
        broker.session.timeout.ms=3000
        group.initial.rebalance.delay.ms=0
        offsets.topic.replication.factor=1
        offsets.topic.num.partitions=1
        transaction.state.log.replication.factor=1
        transaction.state.log.min.isr=1
        """
            .concat(isSecured ? SECURED_SETTINGS : "")
            .formatted(getAddress(), controller, securedAddress, TestDatabase.PASSWORD));
    process =
        launchJava(
            "kafka.tools.StorageTool",
            "format",
            "-t",
            "c3Bvb3ItdGVzdHMtMDAwMQ",
            "-c",
            "server.properties");
    assertThat(process.onExit().join().exitValue()).as("see " + server.directory()).isZero();
    keyStore.join();
    Runtime.getRuntime()
        .addShutdownHook(
            new Thread(
                () -> {
                  killBroker();
                  FileSystemUtils.deleteRecursively(server.directory().toFile());
                }));
    startBroker();
  }

  /** Returns the broker that creates missing topics, and that a test may kill. */
  public static synchronized KafkaBroker getShared() {
    shared = shared == null ? createBroker(false) : shared;
    return shared;
  }

  /**
   * Returns the broker that has ACLs, compaction and a SASL_SSL listener too, and creates no topic.
   */
  public static synchronized KafkaBroker getSecured() {
    secured = secured == null ? createBroker(true) : secured;
    return secured;
  }

  private static KafkaBroker createBroker(boolean isSecured) {
    try {
      return new KafkaBroker(isSecured);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  private static String allocateAddress() {
    try (ServerSocket socket = new ServerSocket(0, 1, InetAddress.getLoopbackAddress())) {
      return "127.0.0.1:" + socket.getLocalPort();
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  private Process createKeyStore() {
    return launchJava(
        "sun.security.tools.keytool.Main",
        "-genkeypair",
        "-keyalg",
        "EC",
        "-dname",
        "CN=kafka",
        "-ext",
        "san=ip:127.0.0.1",
        "-keystore",
        "store.p12",
        "-storepass",
        TestDatabase.PASSWORD);
  }

  /** Returns the options of a URI that logs in over TLS as the principal {@code app}. */
  public String getLoginOptions(String password) {
    return "brokers=%s&securityProtocol=SASL_SSL&saslMechanism=PLAIN&sslTruststoreLocation=%s&sslTruststorePassword=%s&saslJaasConfig=RAW(org.apache.kafka.common.security.plain.PlainLoginModule required username='app' password='%s';)"
        .formatted(
            securedAddress,
            server.directory().resolve("store.p12"),
            TestDatabase.PASSWORD,
            password);
  }

  /** Sends one request to the broker, and waits for its result. */
  public <T> T callAdmin(Function<Admin, KafkaFuture<T>> request) {
    try (Admin admin = createAdmin()) {
      return request.apply(admin).toCompletionStage().toCompletableFuture().join();
    }
  }

  /** Lets the principal {@code app} do anything with {@code topic} but {@code operation}. */
  public void denyOperation(String topic, AclOperation operation) {
    var resource = new ResourcePattern(ResourceType.TOPIC, topic, PatternType.LITERAL);
    List<AclBinding> bindings =
        List.of(
            new AclBinding(
                resource,
                new AccessControlEntry("User:app", "*", AclOperation.ALL, AclPermissionType.ALLOW)),
            new AclBinding(
                resource,
                new AccessControlEntry("User:app", "*", operation, AclPermissionType.DENY)));
    callAdmin(admin -> admin.createAcls(bindings).all());
    await()
        .atMost(Duration.ofMinutes(1))
        .until(
            () ->
                callAdmin(admin -> admin.describeAcls(AclBindingFilter.ANY).values())
                    .containsAll(bindings));
  }

  public String getAddress() {
    return "127.0.0.1:" + server.port();
  }

  /** Returns a prefix of topic names that no other test has. */
  public String createTopicPrefix() {
    return "test" + prefixCounter.incrementAndGet() + ".";
  }

  /** Kills the broker. A test that does so must run alone, and then call {@link #startBroker}. */
  public void killBroker() {
    process.destroyForcibly().onExit().join();
  }

  /** Starts the broker on its previous port and data unless it runs, and waits until it answers. */
  public void startBroker() {
    if (!process.isAlive()) {
      process = launchJava("kafka.Kafka", "server.properties");
    }
    try (Admin admin = createAdmin()) {
      await("Kafka: see " + server.directory())
          .atMost(Duration.ofMinutes(2))
          .ignoreExceptions()
          .failFast(() -> !process.isAlive())
          .until(() -> !admin.describeCluster().nodes().get(1, TimeUnit.SECONDS).isEmpty());
    }
  }

  private Process launchJava(String... arguments) {
    List<String> command =
        new ArrayList<>(
            List.of(
                Path.of(System.getProperty("java.home"), "bin", "java").toString(),
                "-Xmx512m",
                "-XX:TieredStopAtLevel=1",
                "-XX:+UseSerialGC",
                "-cp",
                System.getProperty("java.class.path")));
    command.addAll(List.of(arguments));
    try {
      return new ProcessBuilder(command)
          .directory(server.directory().toFile())
          .redirectErrorStream(true)
          .redirectOutput(
              ProcessBuilder.Redirect.appendTo(server.directory().resolve("log").toFile()))
          .start();
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  public Admin createAdmin() {
    return Admin.create(Map.of("bootstrap.servers", getAddress()));
  }

  /** Creates a topic with one partition and the topic-level {@code settings}. */
  public void createTopic(String name, Map<String, String> settings) {
    createTopic(name, 1, settings);
  }

  /** Creates a topic, and waits until it has {@code partitionCount} partitions with a leader. */
  public void createTopic(String name, int partitionCount, Map<String, String> settings) {
    callAdmin(
        admin ->
            admin
                .createTopics(
                    List.of(new NewTopic(name, partitionCount, (short) 1).configs(settings)))
                .all());
    awaitPartition(new TopicPartition(name, partitionCount - 1));
  }

  public void awaitPartition(TopicPartition partition) {
    await()
        .atMost(Duration.ofMinutes(1))
        .pollDelay(Duration.ZERO)
        .pollInterval(Duration.ofMillis(20))
        .ignoreExceptions()
        .until(
            () ->
                callAdmin(admin -> admin.listOffsets(Map.of(partition, OffsetSpec.latest())).all())
                    != null);
  }

  /** Returns the records that {@code topic} has now, in order within each partition. */
  public List<ConsumerRecord<String, String>> readRecords(String topic) {
    Map<String, Object> settings =
        Map.of(
            "bootstrap.servers",
            getAddress(),
            "allow.auto.create.topics",
            false,
            "fetch.max.wait.ms",
            20);
    try (var consumer =
        new KafkaConsumer<>(settings, new StringDeserializer(), new StringDeserializer())) {
      List<TopicPartition> partitions =
          consumer.partitionsFor(topic).stream()
              .map(partition -> new TopicPartition(topic, partition.partition()))
              .toList();
      consumer.assign(partitions);
      consumer.seekToBeginning(partitions);
      Map<TopicPartition, Long> endOffsets = consumer.endOffsets(partitions);
      List<ConsumerRecord<String, String>> records = new ArrayList<>();
      while (partitions.stream().anyMatch(p -> consumer.position(p) < endOffsets.get(p))) {
        consumer.poll(Duration.ofMillis(100)).forEach(records::add);
      }
      return records;
    }
  }
}
