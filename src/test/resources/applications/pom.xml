<!-- ApplicationsIT adds spoor's POM as a module without a jar, so that it installs nothing. -->
<project>
  <modelVersion>4.0.0</modelVersion>
  <groupId>example</groupId>
  <artifactId>applications</artifactId>
  <version>1</version>
  <packaging>pom</packaging>
  <modules>
    <module>spoor</module>
    <module>camel-main</module>
    <module>spring-boot</module>
  </modules>
</project>
