<!-- Only lists the jars that Debezium.java needs for a MariaDB source. -->
<project>
  <modelVersion>4.0.0</modelVersion>
  <groupId>dev.spoor</groupId>
  <artifactId>debezium-mariadb-peer</artifactId>
  <version>1</version>
  <dependencies>
    <dependency>
      <groupId>io.debezium</groupId>
      <artifactId>debezium-connector-mariadb</artifactId>
      <version>3.7.1.Final</version>
    </dependency>
  </dependencies>
</project>
