<!-- Only lists the jars of the broker. -->
<project>
  <modelVersion>4.0.0</modelVersion>
  <groupId>dev.spoor</groupId>
  <artifactId>kafka-broker</artifactId>
  <version>1</version>
  <dependencies>
    <dependency>
      <groupId>org.apache.kafka</groupId>
      <artifactId>kafka_2.13</artifactId>
      <version>3.9.1</version>
    </dependency>
  </dependencies>
</project>
