<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0" xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance"
         xsi:schemaLocation="http://maven.apache.org/POM/4.0.0 https://maven.apache.org/xsd/maven-4.0.0.xsd">
  <modelVersion>4.0.0</modelVersion>
  <parent>
    <groupId>dev.tandem</groupId>
    <artifactId>tandem</artifactId>
    <version>0.1.0-SNAPSHOT</version>
  </parent>

  <artifactId>runtime</artifactId>
  <description>The Java API for operations: wiring, plan, apply, rollback, erasure and scheduling.</description>

  <dependencies>
    <dependency>
      <groupId>dev.tandem</groupId>
      <artifactId>parity-checker</artifactId>
    </dependency>
    <dependency>
      <groupId>dev.tandem</groupId>
      <artifactId>alerting</artifactId>
    </dependency>
    <dependency>
      <groupId>dev.tandem</groupId>
      <artifactId>freshness-advisor</artifactId>
    </dependency>
    <dependency>
      <groupId>dev.tandem</groupId>
      <artifactId>mqtt-bridge</artifactId>
    </dependency>
  </dependencies>
</project>
